import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { orNothing } from '../../errors/caught';
import type { ProcessTree } from '../process-tree';
import type { LogLimits } from '../log/writer';
import type { StderrLimits } from '../stderr-budget';
import type { JobEnding, LeftProcess, StoredCommand } from './command-store';

/** What a warden is started with, beside its first settings. */
export interface Orders {
  markVariable: string;
  /** When its host started, as an `Identity` counts. */
  since: number;
  /** The state folder, and the socket there on which it waits for the next host. */
  home: string;
  address: string;
  jobsFolder: string;
  logsFolder: string;
}

export interface Settings extends LogLimits, StderrLimits {
  graceSeconds: number;
  orphanSeconds: number;
}

export interface ShellLaunch {
  callId: string;
  stored: StoredCommand;
  shell: string;
  env: Record<string, string>;
}

/** What a command that has exited left running. An empty list says that nothing of it runs. */
export interface LeftReport extends Pick<StoredCommand, 'command' | 'startedAt'> {
  callId: string;
  left: LeftProcess[];
}

// After an update, a new host adopts jobs from the old release's warden. So `settings`, `adopt`, `keep`,
// `stop` and their answers may gain fields, but never lose one.
export type ToWarden =
  | { type: 'settings'; settings: Settings }
  /** All that the host knows. They go by the link, since any user can read a command line. */
  | { type: 'secrets'; secrets: readonly string[] }
  | { type: 'watch'; serial: number; tree: ProcessTree }
  | { type: 'forget'; serial: number }
  | { type: 'start'; launch: ShellLaunch }
  | { type: 'adopt'; callId: string }
  /** Like `adopt`, for a call whose end is on record: takes over only what the command left running. */
  | { type: 'keep'; callId: string }
  | { type: 'stop'; callId: string }
  /** A command that used tmux or the like has ended. The panes opened since it started are not the user's. */
  | { type: 'claim_panes'; since: number }
  /** The host has begun to close, and the grace of everything that ends with it counts from now. */
  | { type: 'closing' };

export type FromWarden =
  | { type: 'ready' }
  | { type: 'not_started'; callId: string; message: string }
  | { type: 'ended'; callId: string; ending: JobEnding }
  /** Sent before `ended`, and again at each change. */
  | ({ type: 'left' } & LeftReport)
  | { type: 'stopped'; callId: string; processes: LeftProcess[] }
  /** The answer to `adopt` or `keep` for a job that it does not have. If that has ended, the store says how. */
  | { type: 'not_held'; callId: string }
  /** Its last word to a host that has gone. On Windows its stdout stays open until it exits. */
  | { type: 'cleaned' }
  | { type: 'retained'; bytes: number };

/** JSON lines between a host and a warden. The end of a link is how each learns that the other has gone. */
export class Link<Incoming, Outgoing> {
  /** The other side has said all that it will. */
  readonly closed: Promise<void>;

  constructor(
    input: Readable,
    private readonly output: Writable,
    onMessage: (message: Incoming) => void,
  ) {
    const lines = createInterface({ input }).on('error', () => undefined);
    output.on('error', () => undefined);
    lines.on('line', (line) => {
      // The last line of a process that was killed while it wrote is not JSON.
      const message = orNothing(() => JSON.parse(line) as Incoming);
      if (message) onMessage(message);
    });
    this.closed = new Promise((resolve) => {
      lines.once('close', resolve);
      input.on('error', () => resolve()).once('close', resolve);
    });
  }

  send(message: Outgoing): void {
    if (this.output.writable) this.output.write(`${JSON.stringify(message)}\n`);
  }

  end(): void {
    this.output.end();
  }
}
