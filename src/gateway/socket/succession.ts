import { EventEmitter } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { isRunning } from '../../processes/process-table';
import { dial } from '../../state/sockets';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { SuccessorHello } from './hello';
import { runningHost, type HostKind, type RunningHost } from './host-cards';
import { LineStream } from './line-stream';

/** `handover` waits for the calls that the host would cut off. `force` is the user's word to cut them off. */
export type HandoverRequest = 'handover' | 'force';

/** What a host tells those who wait to succeed it: at once, after each request, and on every change. */
export interface HostReport {
  /** How many calls wait for approval there. */
  readonly questions: number;
  /** The labels of the calls that delay a handover. */
  readonly waitingFor: readonly string[];
}

/** One that merely waits lets one that asked for the handover claim the socket first. */
const YIELD_MS = 500;
/** How long one that has just handed over leaves the socket to its successor. */
const SUCCESSOR_MS = 5000;
const POLL_MS = 50;
const REPORT_BYTES = 1024 * 1024;

/** The wait of a process that wants to become the host, on a connection to the present one. */
export class Succession extends EventEmitter<{ change: [] }> {
  host: RunningHost | undefined;
  /** Undefined until the host has answered the latest request, which a suspended one never does. */
  report: HostReport | undefined;
  /** The wait has ended, in whatever way. */
  isOver = false;
  private asked: HandoverRequest | undefined;
  private lines: LineStream | undefined;

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly kind: HostKind,
    private readonly cancelled: AbortSignal,
    /** The workspace id of the wanted folder. */
    private readonly id = paths.id,
  ) {
    super();
    cancelled.addEventListener('abort', () => this.lines?.close());
  }

  /** What the host is being asked. A background host yields to any other kind without the user's word. */
  get request(): HandoverRequest | undefined {
    const yields = this.host?.kind === 'background' && this.kind !== 'background';
    return this.asked ?? (yields ? 'handover' : undefined);
  }

  /** With no `request`, it withdraws the last. */
  ask(request?: HandoverRequest): void {
    this.asked = request;
    this.report = undefined;
    this.lines?.send({ request: this.request });
    this.emit('change');
  }

  /** For a host that does not answer. Its successor recovers as after a crash. */
  kill({ process: identity }: RunningHost): void {
    if (identity && identity.pid !== process.pid && isRunning(identity))
      process.kill(identity.pid, 'SIGKILL');
  }

  /** Tries `claim` each time that a host has gone, until it succeeds. Rejects if the wait is cancelled. */
  async win<Claim>(claim: () => Promise<Claim | false | undefined>): Promise<Claim> {
    try {
      for (; ; await this.vacancy()) {
        this.cancelled.throwIfAborted();
        const won = await claim();
        if (won) return won;
      }
    } finally {
      this.isOver = true;
    }
  }

  /** For a process that has just handed over: resolves once its successor listens, or has failed to. */
  async nextHost(): Promise<void> {
    const until = Date.now() + SUCCESSOR_MS;
    while (!this.cancelled.aborted && Date.now() < until && !(await runningHost(this.paths.home, this.id)))
      await delay(POLL_MS);
  }

  /** The connection closes however the host ends. */
  private async vacancy(): Promise<void> {
    this.host = await runningHost(this.paths.home, this.id);
    const socket = this.host && (await dial(this.host.address).catch(() => undefined));
    if (socket) await this.follow(new LineStream(socket, () => REPORT_BYTES));
    const wasHandedOver = this.request !== undefined && this.report !== undefined;
    this.report = undefined;
    if (this.host && !wasHandedOver && !this.cancelled.aborted) await delay(YIELD_MS);
  }

  private follow(lines: LineStream): Promise<void> {
    this.lines = lines;
    lines.onLine = (line) => {
      this.report = JSON.parse(line) as HostReport;
      this.emit('change');
    };
    lines.send({ kind: 'successor', workspace: this.paths.id } satisfies SuccessorHello);
    if (this.request) lines.send({ request: this.request });
    if (this.cancelled.aborted) lines.close();
    this.emit('change');
    return lines.closed;
  }
}
