import { EventEmitter } from 'node:events';
import type { WardenConnection } from './warden/connection';
import type { LeftProcess } from './warden/command-store';
import type { LeftReport } from './warden/link';

type Program = Pick<LeftProcess, 'pid' | 'program'>;

/** What one shell command left running when it exited. */
export interface Kept {
  /** The id of that command's call. */
  id: string;
  /** The command: short, on one line, with secrets masked. It is the agent's text. */
  label: string;
  startedAt: number;
  processes: Program[];
}

const NAMED_PROGRAMS = 8;

/** As in "node (pid 12), esbuild (pid 13)". */
export function describePrograms(processes: readonly Program[]): string {
  const named = processes.slice(0, NAMED_PROGRAMS).map(({ pid, program }) => `${program} (pid ${pid})`);
  const rest = processes.length - named.length;
  return named.join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** What the workspace's commands left running, as the wardens that hold it last reported. */
export class KeptProcesses extends EventEmitter<{ change: [] }> {
  private readonly entries = new Map<string, { kept: Kept; warden: WardenConnection }>();

  constructor(private readonly labelOf: (text: string) => string) {
    super();
    // Each waiting agent listens.
    this.setMaxListeners(0);
  }

  /** Oldest first. */
  list(): Kept[] {
    return [...this.entries.values()].map(({ kept }) => kept).sort((a, b) => a.startedAt - b.startedAt);
  }

  get(id: string): Kept | undefined {
    return this.entries.get(id)?.kept;
  }

  /** Resolves with the processes that were stopped. Any that could not be stay in the list. */
  async stop(id: string): Promise<Program[]> {
    return this.programsOf((await this.entries.get(id)?.warden.stop(id)) ?? []);
  }

  update({ callId: id, command, startedAt, left }: LeftReport, warden: WardenConnection): void {
    if (left.length === 0) return this.delete(id);
    const kept = { id, label: this.labelOf(command), startedAt, processes: this.programsOf(left) };
    this.entries.set(id, { kept, warden });
    this.emit('change');
  }

  delete(id: string): void {
    if (this.entries.delete(id)) this.emit('change');
  }

  heldBy(warden: WardenConnection): string[] {
    return [...this.entries].filter(([, entry]) => entry.warden === warden).map(([id]) => id);
  }

  /** A process chooses its own name, so that is no more trusted than a command. */
  private programsOf(left: LeftProcess[]): Program[] {
    return left.map(({ pid, program }) => ({ pid, program: this.labelOf(program) }));
  }
}
