import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Config } from '../../config/schema/config';
import type { JobLogs } from '../../processes/job-logs';
import type { Redactor } from '../../secrets/redaction';
import { errorResult, textOf } from '../../contracts/results';
import { describeJobState, jobUri, type Job } from '../../contracts/job';
import type { JobBoard } from '../../tools/job-tools';
import type { ToolResult } from '../../contracts/tool';
import { wholeText } from '../bounded-result';
import type { Call, Reply } from '../call';
import { expiredJobs, JobStore, type Handover, type StoredJob } from './job-store';

interface JobsParts {
  paths: WorkspacePaths;
  config: () => Config;
  logs: JobLogs;
  redactor: Redactor;
}

interface Running {
  readonly call: Call;
  /** Settles once the job is listed as ended. */
  readonly ended: Promise<Reply>;
  readonly waiters: Set<(reply: Reply) => void>;
}

type Ended = StoredJob & { bytes: number };

const OTHER_HOST_POLL_MS = 100;
const NOTICED_JOBS = 3;
const PROGRESS_MESSAGE_CHARACTERS = 200;

/** The jobs of this workspace: this host's running ones, and the recently ended ones of any host. */
export class Jobs extends EventEmitter<{ promoted: [Job]; ended: [Job]; change: [] }> implements JobBoard {
  private readonly store: JobStore;
  private readonly running = new Map<string, Running>();
  private readonly handovers = new WeakMap<Call, Handover>();
  private loaded: Map<string, Ended> | undefined;

  constructor(private readonly parts: JobsParts) {
    super();
    // Each connected agent listens.
    this.setMaxListeners(0);
    this.store = new JobStore(parts.paths);
  }

  /** Oldest first. */
  list(): Job[] {
    const ended = [...this.ended.values()].map(({ job }) => job);
    const running = [...this.running.values()].map(({ call }) => this.jobOf(call));
    return [...ended, ...running].sort((a, b) => a.startedAt - b.startedAt);
  }

  /** The jobs that other hosts run, or have ended since this one started. */
  elsewhere(): Job[] {
    return this.store.all((id) => !this.running.has(id) && !this.ended.has(id)).map(({ job }) => job);
  }

  get(id: string): Job | undefined {
    const call = this.running.get(id)?.call;
    return call ? this.jobOf(call) : (this.ended.get(id) ?? this.store.get(id))?.job;
  }

  /** Whether this host is the one that runs it. */
  runs(id: string): boolean {
    return this.running.has(id);
  }

  async cancel(id: string): Promise<void> {
    const running = this.running.get(id);
    running?.call.stop('cancelled');
    await running?.ended;
  }

  /** Waits for the end. Undefined if there is no such job, or if `signal` aborts first. */
  async result(id: string, signal: AbortSignal): Promise<Reply | undefined> {
    const waiters = this.running.get(id)?.waiters;
    if (!waiters) {
      while (!signal.aborted && (this.get(id)?.status ?? 'ended') !== 'ended')
        await sleep(OTHER_HOST_POLL_MS, undefined, { signal }).catch(() => undefined);
      const stored = this.store.result(id);
      return stored && { ...stored, callId: id, outcome: this.get(id)?.outcome };
    }
    if (signal.aborted) return undefined;
    return new Promise((resolve) => {
      const settle = (reply?: Reply) => {
        waiters.delete(settle);
        signal.removeEventListener('abort', giveUp);
        resolve(reply);
      };
      const giveUp = () => settle();
      waiters.add(settle);
      signal.addEventListener('abort', giveUp);
    });
  }

  /** The text of the job's resource. */
  async describe(id: string): Promise<string | undefined> {
    const { logs, redactor, config } = this.parts;
    const job = this.get(id);
    if (!job) return undefined;
    const stored = this.store.result(id);
    const unlogged = stored ? textOf(stored.result).slice(-config().output.tailBytes) : job.progress?.message;
    const output = logs.has(id) ? redactor.known(await logs.tail(id)) : unlogged;
    return [
      `Job: ${job.label}`,
      `Status: ${job.status}. It ${describeJobState(job, Date.now())}.`,
      `Exit status: ${job.exitStatus ?? 'none observed'}`,
      output ? `The end of its output:\n${output}` : 'It has no output.',
    ].join('\n');
  }

  markRead(id: string, sessionId: string): void {
    const ended = this.ended.get(id);
    if (!ended?.unread || ended.job.sessionId !== sessionId) return;
    ended.unread = false;
    this.store.save({ job: ended.job, unread: false });
  }

  /** One line about this session's jobs that ended unread. Each is told once. */
  takeNotice(sessionId: string): string | undefined {
    const unread: Job[] = [];
    for (const ended of this.ended.values())
      if (ended.unread && ended.job.sessionId === sessionId) unread.push(ended.job);
    if (unread.length === 0) return undefined;
    for (const { id } of unread) this.markRead(id, sessionId);
    const told = unread
      .slice(0, NOTICED_JOBS)
      .map((job) => `${job.uri} (${job.label}) ${describeJobState(job, Date.now())}`);
    if (unread.length > NOTICED_JOBS)
      told.push(`${unread.length - NOTICED_JOBS} more ended too (see job_list)`);
    return `[Callkeeper: your job ${told.join('; ')}. Call job_wait for the result.]`;
  }

  /** Lets the job tools follow a call, whether or not its own agent still waits for it. */
  track(call: Call): void {
    if (this.running.has(call.id)) return;
    const ended = call.ended.then((reply) => this.finish(call, reply));
    this.running.set(call.id, { call, ended, waiters: new Set() });
    let { stage } = call;
    call.watchers.add(() => {
      if (call.stage !== stage) this.saveRunning(call);
      stage = call.stage;
      this.emit('change');
    });
    this.saveRunning(call);
    this.emit('change');
  }

  /** Has another host keep the result of a call that is still in its agent's foreground. */
  awaitElsewhere(job: Job, inFlight: () => boolean): void {
    if (this.store.get(job.id)) return;
    this.store.save({ job, unread: false });
    // It may have ended too soon to see that.
    if (!inFlight() && this.store.get(job.id)?.job.status !== 'ended') this.store.delete(job.id);
  }

  /** The other half of `awaitElsewhere`. */
  trackIfAwaited(call: Call): void {
    const status = this.store.get(call.id)?.job.status;
    if (status && status !== 'ended') this.track(call);
  }

  promote(call: Call): Job {
    call.promoted = true;
    call.record({ kind: 'promoted' });
    this.track(call);
    const job = this.jobOf(call);
    this.emit('promoted', job);
    return job;
  }

  handOver(call: Call, handover: Handover): void {
    this.handovers.set(call, handover);
  }

  /** Undefined if the next host would have nothing to verify. */
  handoverOf(call: Call): Handover | undefined {
    const handover = this.handovers.get(call);
    return handover && Object.keys(handover.plan).length > 0 ? handover : undefined;
  }

  /** What an earlier host stored of a job that it left open. */
  inherited(id: string): StoredJob | undefined {
    return this.store.get(id);
  }

  /** Ends a job whose host died under it. */
  endInherited(id: string, outcome: Job['outcome'], text: string): void {
    const job = this.store.get(id)?.job;
    if (job)
      this.keep(
        { ...job, status: 'ended', endedAt: Date.now(), outcome },
        { result: errorResult(text) },
        true,
      );
  }

  /** A reply came after the job had ended without one. */
  replaceResult(id: string, result: ToolResult): void {
    const job = this.ended.get(id)?.job;
    if (job) this.keep(job, { result }, true);
  }

  jobOf({ id, label, origin, stage, startedAt, progress }: Call): Job {
    const { sessionId, agent, name } = origin;
    const status = stage === 'awaiting_approval' ? stage : 'running';
    const message =
      progress?.message && this.parts.redactor.text(progress.message).slice(0, PROGRESS_MESSAGE_CHARACTERS);
    const latest = progress && { progress: progress.progress, total: progress.total, message };
    return {
      id,
      uri: jobUri(id),
      label,
      name,
      agent,
      sessionId,
      startedAt,
      status,
      progress: latest,
    };
  }

  private get ended(): Map<string, Ended> {
    const ended = () => this.store.all().filter(({ job }) => job.status === 'ended');
    return (this.loaded ??= new Map(
      ended().map((stored) => [stored.job.id, { ...stored, bytes: this.store.resultBytes(stored.job.id) }]),
    ));
  }

  private saveRunning(call: Call): void {
    this.store.save({ job: this.jobOf(call), unread: false, handover: this.handovers.get(call) });
  }

  private async finish(call: Call, reply: Reply): Promise<Reply> {
    const { logs } = this.parts;
    const { outcome, exitStatus, result, rpcError } = reply;
    const job: Job = { ...this.jobOf(call), status: 'ended', endedAt: Date.now(), outcome, exitStatus };
    // Without this copy only read_output is the poorer: job_wait still has the result.
    if (outcome && !logs.has(call.id)) await logs.save(call.id, wholeText(result)).catch(() => undefined);
    const waiters = this.running.get(call.id)?.waiters ?? [];
    this.running.delete(call.id);
    this.keep(job, { result, rpcError }, call.promoted);
    for (const waiter of waiters) waiter(reply);
    if (call.promoted) this.emit('ended', job);
    return reply;
  }

  private keep(job: Job, result: Pick<Reply, 'result' | 'rpcError'>, unread: boolean): void {
    this.store.saveResult(job.id, result);
    this.store.save({ job, unread });
    this.ended.set(job.id, { job, unread, bytes: this.store.resultBytes(job.id) });
    this.prune();
  }

  /** Forgets the ended jobs that are past their count, age or size. */
  prune(): void {
    const sizes = [...this.ended].map(([id, { job, bytes }]) => ({ id, endedAt: job.endedAt ?? 0, bytes }));
    for (const id of expiredJobs(sizes, this.parts.config().jobs, Date.now())) {
      this.ended.delete(id);
      this.store.delete(id);
    }
    this.emit('change');
  }
}
