import { EventEmitter, once } from 'node:events';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Config } from '../../config/schema/config';
import type { JobLogs } from '../../processes/job-logs';
import type { LiveStderr } from '../../processes/stderr-report';
import type { Redactor } from '../../secrets/redaction';
import { textOf } from '../../contracts/results';
import { describeJobState, jobUri, type Job } from '../../contracts/job';
import type { JobBoard } from '../../tools/job-tools';
import type { ToolResult } from '../../contracts/tool';
import { isOpen } from '../call-state';
import type { Plan } from '../verification-plan';
import { wholeText } from '../bounded-result';
import type { Call, Reply } from '../call';
import { expiredJobs, JobStore, type StoredJob } from './job-store';

interface JobsOptions {
  paths: WorkspacePaths;
  config: () => Config;
  logs: JobLogs;
  redactor: Redactor;
}

interface Running {
  readonly call: Call;
  /** Settles once the job is listed as ended. */
  readonly ended: Promise<Reply>;
  /** Unlike `ended`, it keeps nothing of a wait that was given up. */
  readonly waiters: EventEmitter;
}

type Ended = StoredJob & { bytes: number };

const NOTICED_JOBS = 3;
const PROGRESS_MESSAGE_CHARACTERS = 200;

interface JobEvents {
  promoted: [Job];
  ended: [Job];
  change: [];
  /** A session was given the job's result or, with `endOnly`, was told that it has ended. */
  read: [id: string, sessionId: string, endOnly: boolean];
}

/** The workspace's running jobs, and those that ended last. */
export class Jobs extends EventEmitter<JobEvents> implements JobBoard {
  private readonly store: JobStore;
  private readonly running = new Map<string, Running>();
  private readonly ended = new Map<string, Ended>();

  constructor(private readonly options: JobsOptions) {
    super();
    // Each connected agent listens.
    this.setMaxListeners(0);
    this.store = new JobStore(options.paths);
  }

  get hasRunning(): boolean {
    return this.running.size > 0;
  }

  /** Reads the jobs that earlier hosts ended, and returns those that they left open, by id. */
  recover(): Map<string, StoredJob> {
    const open = new Map<string, StoredJob>();
    this.store.migrateClaims();
    for (const stored of this.store.all()) {
      const { id, status } = stored.job;
      if (status === 'ended') this.ended.set(id, { ...stored, bytes: this.store.resultBytes(id) });
      else open.set(id, stored);
    }
    return open;
  }

  /** Oldest first. */
  list(): Job[] {
    const ended = [...this.ended.values()].map(({ job }) => job);
    const running = [...this.running.values()].map(({ call }) => this.jobOf(call));
    return [...ended, ...running].sort((a, b) => a.startedAt - b.startedAt);
  }

  get(id: string): Job | undefined {
    const call = this.running.get(id)?.call;
    return call ? this.jobOf(call) : this.ended.get(id)?.job;
  }

  /** Of a helper's job, while it runs. */
  stderrOf(id: string): LiveStderr | undefined {
    return this.running.get(id)?.call.stderr;
  }

  async cancel(id: string): Promise<void> {
    const running = this.running.get(id);
    if (running?.call.request.tool?.native) return;
    running?.call.stop('cancelled');
    await running?.ended;
  }

  /** Waits for the end. Undefined if there is no such job, or if `signal` aborts first. */
  async result(id: string, signal: AbortSignal): Promise<Reply | undefined> {
    const waiters = this.running.get(id)?.waiters;
    if (!waiters) {
      const stored = this.store.result(id);
      const { outcome, wasSent } = this.get(id) ?? {};
      return stored && { ...stored, callId: id, outcome, wasSent };
    }
    const [reply] = (await once(waiters, 'reply', { signal }).catch(() => [])) as [Reply?];
    return reply;
  }

  /** The text of the job's resource. */
  async describe(id: string): Promise<string | undefined> {
    const { logs, redactor, config } = this.options;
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

  markRead(id: string, sessionId: string, endOnly = false): void {
    const ended = this.ended.get(id);
    if (ended) this.emit('read', id, sessionId, endOnly);
    if (!ended?.unread || ended.job.sessionId !== sessionId) return;
    ended.unread = false;
    this.store.save({ job: ended.job, unread: false });
  }

  unreadOf(sessionId: string): Job[] {
    const unread: Job[] = [];
    for (const ended of this.ended.values())
      if (ended.unread && ended.job.sessionId === sessionId) unread.push(ended.job);
    return unread;
  }

  /** One line about this session's jobs that ended unread. Each is told once. */
  takeNotice(sessionId: string): string | undefined {
    const unread = this.unreadOf(sessionId);
    if (unread.length === 0) return undefined;
    for (const { id } of unread) this.markRead(id, sessionId, true);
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
    this.running.set(call.id, { call, ended, waiters: new EventEmitter().setMaxListeners(0) });
    call.watchers.add(() => this.emit('change'));
    this.save(call);
    this.emit('change');
  }

  promote(call: Call): void {
    this.track(call);
    call.record({ kind: 'promoted' });
    this.emit('promoted', this.jobOf(call));
  }

  /** A durable call becomes a job of the next host if this one dies, also while it is in the foreground. */
  saveForAdoption(call: Call, plan: Plan): void {
    this.save(call, { handover: { args: call.request.args, plan } });
  }

  markAnnounced(call: Call): void {
    if (isOpen(call.state)) this.save(call, { isAnnounced: true });
  }

  isAnnounced(id: string): boolean {
    return this.store.get(id)?.isAnnounced === true;
  }

  owes(sessionId: string): boolean {
    const own = this.list().filter((job) => job.sessionId === sessionId && !job.native);
    return own.some(({ id }) => this.ended.get(id)?.unread ?? true);
  }

  /** Leaves a job to the next host. */
  handOver(call: Call): void {
    const { args, meta, session } = call.request;
    const { folder, profile } = session;
    const request = { args, meta, folder, profile, handedOverAt: Date.now() };
    if (call.state.kind !== 'dispatched') this.save(call, { request });
    call.step({ kind: 'handed_over' });
  }

  /** Removes what was stored of a call that did not become a job. */
  forget(id: string): void {
    if (!this.get(id)) this.store.delete(id);
  }

  /** Ends a job that an earlier host left open. */
  endInherited(job: Job, { result, outcome, health, exitStatus }: Omit<Reply, 'callId'>): void {
    this.keep(
      { ...job, status: 'ended', endedAt: Date.now(), outcome, health, exitStatus },
      { result },
      true,
    );
  }

  /** A reply came after the job had ended without one. */
  replaceResult(id: string, result: ToolResult): void {
    const job = this.ended.get(id)?.job;
    if (job) this.keep(job, { result }, true);
  }

  jobOf({ id, request: { name, session, tool }, state, progress }: Call): Job {
    const { label, startedAt } = state;
    const { agent, id: sessionId } = session;
    const status = state.kind === 'awaiting_approval' ? state.kind : 'running';
    const message =
      progress?.message && this.options.redactor.text(progress.message).slice(0, PROGRESS_MESSAGE_CHARACTERS);
    const latest = progress && { progress: progress.progress, total: progress.total, message };
    const native = tool?.native;
    return {
      id,
      uri: jobUri(id),
      label,
      name,
      agent,
      native,
      sessionId,
      startedAt,
      status,
      progress: latest,
    };
  }

  private save(call: Call, more: Partial<StoredJob> = {}): void {
    const { handover, isAnnounced } = this.store.get(call.id) ?? {};
    this.store.save({ job: this.jobOf(call), unread: false, handover, isAnnounced, ...more });
  }

  private async finish(call: Call, reply: Reply): Promise<Reply> {
    const { logs } = this.options;
    const { outcome, health, exitStatus, wasSent, result, rpcError } = reply;
    const job: Job = {
      ...this.jobOf(call),
      status: 'ended',
      endedAt: Date.now(),
      outcome,
      health,
      exitStatus,
      wasSent,
    };
    // Without this copy only read_output is the poorer: job_wait still has the result.
    if (outcome && !logs.has(call.id)) await logs.save(call.id, wholeText(result)).catch(() => undefined);
    const waiters = this.running.get(call.id)?.waiters;
    this.running.delete(call.id);
    this.keep(job, { result, rpcError }, call.state.isJob);
    waiters?.emit('reply', reply);
    if (call.state.isJob) this.emit('ended', job);
    return reply;
  }

  private keep(job: Job, result: Pick<Reply, 'result' | 'rpcError'>, isNews: boolean): void {
    // An agent knows how its own command ended.
    const unread = isNews && !job.native;
    this.store.saveResult(job.id, result);
    this.store.save({ job, unread });
    this.ended.set(job.id, { job, unread, bytes: this.store.resultBytes(job.id) });
    this.prune();
  }

  /** Forgets the ended jobs that are past their count, age or size. */
  prune(): void {
    const sizes = [...this.ended].map(([id, { job, bytes }]) => ({ id, endedAt: job.endedAt ?? 0, bytes }));
    for (const id of expiredJobs(sizes, this.options.config().jobs, Date.now())) {
      this.ended.delete(id);
      this.store.delete(id);
    }
    this.emit('change');
  }
}
