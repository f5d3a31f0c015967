import { EventEmitter } from 'node:events';
import type { ApprovalRequest } from '../approvals/request';
import { errorResult, withNote } from '../contracts/results';
import type { Session } from '../contracts/session';
import { Refusal, UnknownTool, type Tool } from '../contracts/tool';
import { RPC } from '../mcp/error-codes';
import type { Decision } from '../records/events';
import { Admission } from './admission';
import type { Call, CallRequest, Reply } from './call';
import { isOpen } from './call-state';
import { Execution, type DispatchedCall } from './execution';
import { canBecomeJob, promotedResult, watchForeground } from './foreground';
import type { Jobs } from './jobs/jobs';
import { Notices } from './notices';
import { Operations } from './operations';
import { receive } from './receive';
import { recover } from './recovery';
import type { CallServices } from './services';

export type { CallRequest, Reply };

export type CloseMode = 'stop' | 'leave-jobs';

/** The answer to a call that goes to the next host. */
const noAnswer = () => new Promise<never>(() => undefined);

/**
 * The one pipeline: every call of every tool goes through it, from receipt to its terminal record.
 * It emits `settled` when a call no longer needs this host.
 */
export class Calls extends EventEmitter<{ settled: [] }> {
  readonly jobs: Jobs;
  readonly notices: Notices;
  private readonly operations = new Operations();
  private readonly admission: Admission;
  private readonly execution: Execution;
  private readonly active = new Set<Call>();
  private readonly watchedSessions = new WeakSet<AbortSignal>();
  private paused: Promise<unknown> | undefined;
  private closing: CloseMode | undefined;

  constructor(private readonly options: CallServices) {
    super();
    this.setMaxListeners(0);
    const { jobs, undelivered } = options;
    this.jobs = jobs;
    this.notices = new Notices([jobs, options.changes.notices, options.approvals.missed]);
    this.admission = new Admission(options, this.operations);
    this.execution = new Execution(options, (call) => this.promote(call));
    jobs.on('read', (id, sessionId, endOnly) => undelivered.markRead(id, sessionId, endOnly));
  }

  /** Resolves with the result, or with the job that the call has become. It never rejects. */
  call(request: CallRequest): Promise<Reply> {
    if (this.paused && !request.verifies) {
      const receivedAt = request.receivedAt ?? Date.now();
      return this.paused.then(() => this.call({ ...request, receivedAt }));
    }
    if (this.closing && request.delivery?.resends) return noAnswer();
    const { journal, redactor, config } = this.options;
    const call = receive(request, journal, redactor, config());
    const answer = watchForeground(call, config(), () => this.promote(call));
    this.enlist(call);
    request.delivery?.onDrop?.(() => this.disconnect((other) => other === call));
    void this.carryOut(call);
    return answer.then((reply) => this.answer(call, reply));
  }

  /** For a native call, which has no foreground time: its agent waits for it as long as it likes. */
  start(request: CallRequest): Call {
    const { journal, redactor, config } = this.options;
    const call = receive(request, journal, redactor, config());
    this.enlist(call);
    void (this.paused?.then(() => this.carryOut(call)) ?? this.carryOut(call));
    return call;
  }

  /** Decides a native call once more, when its agent wants to ask about it. */
  decideAgain(call: Call, request: ApprovalRequest, withdrawn: AbortSignal): Promise<Decision> {
    return this.admission.decide(call, request, withdrawn);
  }

  promote(call: Call): void {
    if (isOpen(call.state) && !call.state.isJob && canBecomeJob(call.request)) this.jobs.promote(call);
  }

  /** Ends the calls that earlier hosts left open, except those that go on here. Only the host calls this. */
  recover(builtins: readonly Tool[], canAskAgain: boolean): Promise<void> {
    return recover(this.options, builtins, canAskAgain, (call, dispatched) => {
      this.enlist(call);
      this.jobs.track(call);
      if (dispatched?.operationKey) this.operations.add(dispatched.operationKey, call);
      void (dispatched ? this.execution.follow(call, dispatched) : this.carryOut(call));
    });
  }

  /** The calls that closing would cut off or, with `andJobs`, leave to the next host. */
  unfinished({ andJobs }: { andJobs: boolean }): { id: string; label: string }[] {
    return [...this.active]
      .filter(({ request }) => request.tool?.promotion !== 'never')
      .filter(({ state }) =>
        state.kind === 'dispatched' ? andJobs || !state.isHeld : andJobs && state.isJob,
      )
      .map(({ id, state }) => ({ id, label: state.label }));
  }

  /** Whether a session has a call in flight here, or a job that it has yet to hear the end of. */
  owes(sessionId: string): boolean {
    const hasCall = [...this.active].some(
      ({ request }) => request.session.id === sessionId && !request.tool?.native,
    );
    return hasCall || this.jobs.owes(sessionId);
  }

  /** Delays new calls until `over` settles. */
  pause(over: Promise<unknown>): void {
    const paused = Promise.allSettled([this.paused, over]).then(() => {
      if (this.paused === paused) this.paused = undefined;
    });
    this.paused = paused;
  }

  /** Withdraws a session's undispatched calls, also those that an earlier host received. */
  endSession({ id }: Session): void {
    this.disconnect((call) => call.request.session.id === id);
  }

  /** Ends every call, except that `leave-jobs` hands those that can go on to the next host. */
  async close(mode: CloseMode): Promise<void> {
    this.closing = mode;
    const ending = [...this.active].flatMap((call) => {
      if (mode === 'leave-jobs' && canHandOver(call)) {
        this.promote(call);
        this.jobs.handOver(call);
        return [];
      }
      call.stop('host_ended');
      return call.ended;
    });
    await Promise.all(ending);
  }

  private enlist(call: Call): void {
    const { session, tool, verifies } = call.request;
    this.active.add(call);
    if (tool?.durable) call.watchers.add(() => this.emit('settled'));
    void call.ended.then(({ outcome }) => {
      this.active.delete(call);
      // A question that went on to its agent's own prompt has been answered there.
      if (tool?.native && outcome && outcome !== 'unknown') this.options.approvals.missed.forget(call.id);
      if (tool?.durable) {
        tool.durable.release(call.id);
        this.jobs.forget(call.id);
      }
      this.emit('settled');
    });
    const { ended } = session;
    if (ended.aborted && !verifies) call.stop('cancelled');
    if (this.watchedSessions.has(ended)) return;
    this.watchedSessions.add(ended);
    ended.addEventListener('abort', () => this.disconnect(({ request }) => request.session.ended === ended));
  }

  private async carryOut(call: Call): Promise<void> {
    let dispatched: DispatchedCall;
    try {
      this.refuseExcess(call.request);
      const admitted = await this.admission.admit(call);
      if (!admitted) return;
      const planned = await this.execution.takeBaselines(call, admitted);
      if (call.state.kind === 'handed_over') return;
      dispatched = await this.execution.prepare(call, planned);
    } catch (fault) {
      const { message } = fault as Error;
      const unexpected = `Callkeeper refused this call, and nothing ran: ${message}\nTell the user; try again once that is fixed.`;
      const text = fault instanceof Refusal ? message : unexpected;
      const guard = fault instanceof Refusal ? fault.guard : undefined;
      const { redactor, config } = this.options;
      const error = redactor.cappedText(text, config().limits.recordedArgumentBytes);
      const result = errorResult(redactor.known(text));
      const rpcError = fault instanceof UnknownTool ? { code: RPC.invalidParams, message: error } : undefined;
      return call.end({ kind: 'failed_before_dispatch', error, guard }, { result, rpcError });
    }
    await this.execution.follow(call, dispatched);
  }

  private refuseExcess(request: CallRequest): void {
    if (this.closing) {
      throw new Refusal('Not run: Callkeeper is closing or reloading. Send the call again in a moment.');
    }
    const limit = this.options.config().limits.callsInFlight;
    // A native call takes nothing of the host's but its record, and has a bound of its own.
    if (this.active.size <= limit || request.tool?.native) return;
    // The job tools have an allowance of their own, or a full host could not be waited on or emptied.
    const alike = [...this.active].filter(
      (other) => !other.request.tool?.native && canBecomeJob(other.request) === canBecomeJob(request),
    );
    if (alike.length <= limit) return;
    const next = 'Wait for some to end (job_list, job_wait), or stop some (job_cancel), then send it again.';
    const text = `Not run: ${limit} calls are already in flight, which is the limit. ${next}`;
    throw new Refusal(text, 'calls_in_flight');
  }

  /** Their agent has gone: what has not started is withdrawn, and what has runs on as a job. */
  private disconnect(isAffected: (call: Call) => boolean): void {
    if (this.closing) return;
    for (const call of this.active) {
      if (call.request.verifies || call.request.tool?.native || !isAffected(call)) continue;
      if (call.state.kind !== 'dispatched' || !canBecomeJob(call.request)) call.stop('cancelled');
      else if (!call.signal.aborted) this.promote(call);
    }
  }

  /** What the agent gets. With no `final` reply, the call has become a job. */
  private answer(call: Call, final: Reply | undefined): Reply | Promise<Reply> {
    const { session, signal, delivery } = call.request;
    const wasStoppedUnsent = final && !final.wasSent && this.closing && call.signal.reason === 'host_ended';
    if (wasStoppedUnsent && this.closing === 'leave-jobs' && delivery?.resends) return noAnswer();

    const job = final ? undefined : this.jobs.jobOf(call);
    const reply = final ?? { callId: call.id, job, result: promotedResult(call) };
    const isHeard = !signal?.aborted && !session.ended.aborted;
    if (!isHeard) this.markAnswerLost(call);
    else if (delivery && (job || this.options.undelivered.has(call.id))) {
      void delivery.confirm(call.id).then((hasArrived) => {
        if (!hasArrived) this.markAnswerLost(call);
        else if (final) this.options.undelivered.delete(call.id);
        else this.jobs.markAnnounced(call);
      });
    }
    // Only a reply with a `delivery` is read by a model, and a JSON-RPC error has no room for a notice.
    const notice = isHeard && delivery && !reply.rpcError && this.notices.take(session.id);
    return notice ? { ...reply, result: withNote(reply.result, notice) } : reply;
  }

  private markAnswerLost(call: Call): void {
    if (isOpen(call.state)) call.step({ kind: 'answer_lost' });
    else this.options.undelivered.markLost(call.id);
  }
}

/** Work that has reached the warden goes on. So does an agent's call that has not started, unless it is sent again. */
function canHandOver({ state, signal, request }: Call): boolean {
  if (!isOpen(state) || signal.aborted || !canBecomeJob(request)) return false;
  if (state.kind === 'dispatched') return state.isHeld === true;
  // The next host would not know whose call it repeats.
  if (request.repeats) return false;
  return !request.tool?.native && (state.isJob || request.delivery?.resends === false);
}
