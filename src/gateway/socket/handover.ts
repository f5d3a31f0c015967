import { EventEmitter } from 'node:events';
import type { Approvals } from '../../approvals/approvals';
import type { Calls } from '../../calls/calls';
import { asJson, tryParseJson } from '../../json/values';
import type { KeptProcesses } from '../../processes/kept';
import type { LineStream } from './line-stream';
import type { HandoverRequest, HostReport } from './succession';

interface HandoverOptions {
  readonly calls: Calls;
  readonly approvals: Approvals;
  readonly kept: KeptProcesses;
  /** Closes the host, leaving its jobs to the next. */
  readonly close: () => void;
}

/** Somebody's wish that this host should go. */
export interface Demand {
  readonly request: HandoverRequest;
  /** False if the successor keeps its state under another workspace, and so could not adopt the jobs. */
  readonly adoptsJobs: boolean;
}

/** How long new calls are delayed, so that the running ones can end, before the host serves on for a while. */
const PAUSE_MS = 2000;

/** The host's side of a handover: it closes at the first moment at which that would cut off nothing. */
export class Handover extends EventEmitter<{ change: [] }> {
  /** The labels of the calls that delay it. */
  waitingFor: readonly string[] = [];
  private readonly demands = new Map<unknown, Demand>();
  private readonly successors = new Set<LineStream>();
  private pause: { timer: NodeJS.Timeout; resume: () => void } | undefined;
  /** The calls that outlasted the last pause. There is no point in another until they have ended. */
  private slow = new Set<string>();
  private done = false;

  constructor(private readonly options: HandoverOptions) {
    super();
    options.approvals.on('change', () => this.report());
    options.calls.on('settled', () => this.advance());
    options.kept.on('change', () => this.advance());
  }

  get isWanted(): boolean {
    return this.demands.size > 0;
  }

  /** Adds, replaces or, with no demand, withdraws the demand of `who`. */
  demand(who: unknown, demand: Demand | undefined): void {
    if (demand) this.demands.set(who, demand);
    else this.demands.delete(who);
    this.advance();
  }

  /** Serves a process that waits to become the host, until either of the two goes. */
  serveSuccessor(lines: LineStream, adoptsJobs: boolean): void {
    this.successors.add(lines);
    lines.onLine = (line) => {
      const { request } = asJson(tryParseJson(line));
      const isDemand = request === 'handover' || request === 'force';
      this.demand(lines, isDemand ? { request, adoptsJobs } : undefined);
      this.report();
    };
    void lines.closed.then(() => {
      this.successors.delete(lines);
      this.demand(lines, undefined);
    });
    this.report();
  }

  /** Successors hear of the end only now, when the socket is free. */
  close(): void {
    this.done = true;
    for (const lines of this.successors) lines.close();
  }

  private advance(): void {
    const { calls, close } = this.options;
    if (this.done || (!this.isWanted && !this.pause && this.waitingFor.length === 0)) return;
    const obstacles = this.obstacles();
    if (this.isWanted && obstacles.length === 0) {
      this.done = true;
      close();
    }
    if (this.done || !this.isWanted) this.endPause();
    else if (!this.pause && !obstacles.some(({ id }) => this.slow.has(id))) {
      const timer = setTimeout(() => {
        this.endPause();
        this.slow = new Set(this.obstacles().map(({ id }) => id));
        this.advance();
      }, PAUSE_MS);
      calls.pause(new Promise<void>((resume) => (this.pause = { timer, resume })));
    }
    const labels = this.pause ? [] : obstacles.map(({ label }) => label);
    if (labels.join('\n') === this.waitingFor.join('\n')) return;
    this.waitingFor = labels;
    this.report();
    this.emit('change');
  }

  /** What would be lost if the host closed now. */
  private obstacles(): { id: string; label: string }[] {
    const { calls, kept } = this.options;
    const demands = [...this.demands.values()];
    if (demands.length === 0 || demands.some(({ request }) => request === 'force')) return [];
    if (demands.some(({ adoptsJobs }) => adoptsJobs)) return calls.unfinished({ andJobs: false });
    return [...calls.unfinished({ andJobs: true }), ...kept.list()];
  }

  private endPause(): void {
    clearTimeout(this.pause?.timer);
    this.pause?.resume();
    this.pause = undefined;
  }

  private report(): void {
    const questions = this.options.approvals.waiting().length;
    for (const lines of this.successors)
      lines.send({ questions, waitingFor: this.waitingFor } satisfies HostReport);
  }
}
