import type { Approvals } from '../approvals/approvals';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import { Unrunnable } from '../health/template';
import type { VerifierContext, Judge } from '../health/verifiers';
import type { PendingTool } from '../helpers/catalog/pending-tool';
import type { JobLogs } from '../processes/job-logs';
import type { Processes } from '../processes/processes';
import type { Journal } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import { errorResult, textOf } from '../contracts/results';
import type { Job } from '../contracts/job';
import { NO_AGENT, type Session } from '../contracts/session';
import { Refusal, type Dispatch, type Tool } from '../contracts/tool';
import { Admission } from './admission';
import { Call, withNote, type CallRequest, type Reply } from './call';
import { Claims } from './claims';
import { UnresolvedEffects } from './reconciliation/unresolved-effects';
import { Execution, type DispatchedCall } from './execution';
import { watchForeground, canBecomeJob, promotedResult } from './foreground';
import { Jobs } from './jobs/jobs';
import { Operations } from './operations';
import { recheck, type RecordedCall } from './reconciliation/recheck';
import { recover } from './recovery';
import { traceOf } from './trace';

export type { CallRequest, Reply };

export interface CallsParts {
  paths: WorkspacePaths;
  config: () => Config;
  journal: Journal;
  redactor: Redactor;
  approvals: Approvals;
  processes: Processes;
  logs: JobLogs;
  findTool: (name: string) => Tool | undefined;
  expectTool: (name: string) => PendingTool | undefined;
  judge?: Judge;
}

interface ActiveCall {
  readonly call: Call;
  readonly request: CallRequest;
  /** Answers the agent with the job. Absent once it has had an answer. */
  release?: (job: Job) => void;
}

const NAME_CHARACTERS = 200;

/** The one pipeline: every call of every tool goes through it, from receipt to its terminal record. */
export class Calls {
  readonly jobs: Jobs;
  private readonly unresolved: UnresolvedEffects;
  private readonly claims: Claims;
  private readonly operations: Operations;
  private readonly admission: Admission;
  private readonly execution: Execution;
  private readonly inFlight = new Map<string, ActiveCall>();
  private readonly watched = new WeakSet<AbortSignal>();
  private readonly closing = new AbortController();
  private recovering: Promise<void> | undefined;

  constructor(private readonly parts: CallsParts) {
    this.jobs = new Jobs(parts);
    this.unresolved = new UnresolvedEffects(parts.paths, parts.journal);
    this.claims = new Claims(parts.paths);
    const { jobs, unresolved, claims } = this;
    const operations = new Operations({ ...parts, claims, jobs });
    const verifierContext = (callId: string, { session }: CallRequest) =>
      this.verifierContext(callId, session);
    this.operations = operations;
    this.admission = new Admission({ ...parts, jobs, unresolved, verifierContext, operations });
    const promote = (call: Call) => this.promote(call);
    this.execution = new Execution({ ...parts, jobs, unresolved, verifierContext, promote });
  }

  /** Resolves with the result, or with the job that the call has become. It never rejects. */
  call(received: CallRequest): Promise<Reply> {
    const { call, request } = this.receive(received);
    return new Promise((resolve) => {
      const stopAttending = watchForeground(call, request, this.parts.config(), () => this.promote(call));
      const answer = (reply: Reply) => {
        flight.release = undefined;
        stopAttending();
        resolve(this.withNotice(reply, request));
      };
      const flight: ActiveCall = {
        call,
        request,
        release: (job) => answer({ callId: call.id, job, result: promotedResult(job, call, request) }),
      };
      this.enlist(flight);
      void call.ended.then((reply) => flight.release && answer(reply));
      void this.carryOut(call, request);
    });
  }

  /** Closes the calls that a dead host left open, and takes over its shell jobs. */
  recover(): Promise<void> {
    const { jobs, unresolved, claims } = this;
    return (this.recovering ??= recover({ ...this.parts, jobs, unresolved, claims }, (call, flight) => {
      this.enlist({ call, request: flight.request });
      void this.execution.follow(call, flight);
      jobs.track(call);
      if (flight.operationKey) this.operations.adopt(flight.operationKey, call);
    }).finally(() => (this.recovering = undefined)));
  }

  /** The user's word on whether a call whose reply was lost did happen. */
  reconcile(callId: string, happened: boolean): void {
    this.unresolved.decide(callId, happened);
  }

  /** Runs the verifiers now in the config against a past call. Throws, saying why, if it cannot. */
  recheck(record: RecordedCall, session: Session): Promise<void> {
    return recheck(
      record,
      { ...this.parts, unresolved: this.unresolved },
      this.verifierContext(record.call_id, session),
    );
  }

  /** Lets a tool look again at each call whose effect is unknown, and tell what it finds. */
  revisit(look: (callId: string, tell: Dispatch['late']) => void): void {
    for (const { key, callId } of this.unresolved.all().filter(({ effect }) => effect === 'unknown')) {
      look(callId, (evidence, note) => {
        this.parts.journal.appendEvidence(callId, evidence, note);
        this.unresolved.update(key, callId, evidence);
      });
    }
  }

  acknowledge(callId: string): void {
    this.parts.journal.append({ kind: 'acknowledged', call_id: callId, at: Date.now() });
  }

  /** Ends every call, except that `leave-jobs` hands running shell commands on to the next host. */
  async close(mode: 'stop' | 'leave-jobs'): Promise<void> {
    this.closing.abort();
    this.parts.processes.beginClosing();
    if (this.recovering) await this.recovering.catch(() => undefined);
    const ending = [...this.inFlight.values()].flatMap(({ call }) => {
      if (mode === 'leave-jobs' && call.durable && call.stage === 'dispatched' && !call.signal.aborted) {
        this.promote(call);
        call.enter('left');
        return [];
      }
      call.stop('host_ended');
      return call.ended;
    });
    await Promise.all(ending);
  }

  private receive(request: CallRequest): { call: Call; request: CallRequest } {
    const { journal, redactor, config } = this.parts;
    const { session, tool, args, meta } = request;
    const name = tool ? request.name : redactor.text(request.name).slice(0, NAME_CHARACTERS);
    const call = new Call(journal, {
      sessionId: session.id,
      agent: session.agent,
      name,
      receivedAt: Math.min(request.receivedAt ?? Infinity, Date.now()),
    });
    const { value, altered } = redactor.capped(args, config().limits.recordedArgumentBytes);
    const trace = config().telemetry.endpoint ? traceOf(call.id, meta?.traceparent) : undefined;
    call.record({
      kind: 'received',
      session_id: session.id,
      agent: session.agent,
      helper: (tool ?? request.expected)?.helper ?? null,
      tool: tool?.definition.name ?? name,
      name,
      arguments: value,
      arguments_altered: altered || undefined,
      traceparent: trace?.traceparent,
      parent_traceparent: trace?.parent_traceparent,
    });
    return {
      call,
      request: trace ? { ...request, meta: { ...meta, traceparent: trace.traceparent } } : request,
    };
  }

  private enlist(flight: ActiveCall): void {
    const { call } = flight;
    this.inFlight.set(call.id, flight);
    void call.ended.then(() => {
      this.inFlight.delete(call.id);
      if (call.durable) this.parts.processes.release(call.id);
    });
    const { ended } = flight.request.session;
    if (ended.aborted && !flight.request.verifies) call.stop('cancelled');
    if (this.watched.has(ended)) return;
    this.watched.add(ended);
    ended.addEventListener('abort', () => this.disconnect(ended), { once: true });
  }

  private async carryOut(call: Call, request: CallRequest): Promise<void> {
    let flight: DispatchedCall;
    try {
      this.refuseExcess(request);
      // A private host may have gone since this one started, and left the very job that is meant.
      const concernsJobs = request.tool?.group === 'shell' || request.tool?.group === 'jobs';
      if (concernsJobs && (this.recovering ?? this.claims.abandoned().length > 0)) await this.recover();
      const admitted = await this.admission.admit(call, request);
      if (!admitted) return;
      flight = await this.execution.prepare(call, request, admitted);
    } catch (fault) {
      const { message } = fault as Error;
      const unexpected = `Callkeeper refused this call, and nothing ran: ${message}\nTell the user; try again once that is fixed.`;
      const text = fault instanceof Refusal ? message : unexpected;
      const guard = fault instanceof Refusal ? fault.guard : undefined;
      const { redactor, config } = this.parts;
      const error = redactor.capped(text, config().limits.recordedArgumentBytes).value as string;
      return call.end(
        { kind: 'failed_before_dispatch', error, guard },
        { result: errorResult(redactor.known(text)) },
      );
    }
    await this.execution.follow(call, flight);
  }

  private refuseExcess(request: CallRequest): void {
    if (this.closing.signal.aborted) {
      throw new Refusal('Not run: Callkeeper is closing or reloading. Send the call again in a moment.');
    }
    const limit = this.parts.config().limits.callsInFlight;
    if (this.inFlight.size <= limit) return;
    // The job tools have an allowance of their own, or a full host could not be waited on or emptied.
    const alike = [...this.inFlight.values()].filter(
      (other) => canBecomeJob(other.request) === canBecomeJob(request),
    );
    if (alike.length <= limit) return;
    const next = 'Wait for some to end (job_list, job_wait), or stop some (job_cancel), then send it again.';
    throw new Refusal(
      `Not run: ${limit} calls are already in flight, which is the limit. ${next}`,
      'calls_in_flight',
    );
  }

  private promote(call: Call): void {
    const flight = this.inFlight.get(call.id);
    if (!flight || call.promoted || call.stage === 'ended' || !canBecomeJob(flight.request)) return;
    const job = this.jobs.promote(call);
    this.operations.publish(call);
    flight.release?.(job);
  }

  /** Its agent has gone: what has not started is withdrawn, and what has runs on as a job. */
  private disconnect(ended: AbortSignal): void {
    if (this.closing.signal.aborted) return;
    for (const { call, request } of this.inFlight.values()) {
      if (request.session.ended !== ended || request.verifies) continue;
      if (call.stage !== 'dispatched' || !canBecomeJob(request)) call.stop('cancelled');
      else if (!call.signal.aborted) this.promote(call);
    }
  }

  private withNotice(reply: Reply, { session, signal, verifies }: CallRequest): Reply {
    const willBeRead = !verifies && !reply.rpcError && !signal?.aborted && !session.ended.aborted;
    const notice = willBeRead && this.jobs.takeNotice(session.id);
    return notice ? { ...reply, result: withNote(reply.result, notice) } : reply;
  }

  private verifierContext(callId: string, session: Session): VerifierContext {
    const { processes, config, paths, redactor, judge, findTool, expectTool } = this.parts;
    return {
      processes,
      judge,
      limits: config().limits,
      folder: paths.folders[0] ?? session.folder,
      mask: (text) => redactor.text(text),
      signal: this.closing.signal,
      callTool: async (name, args, signal) => {
        const tool = findTool(name);
        const expected = tool ? undefined : expectTool(name);
        const request = { session, name, tool, expected, args, agent: NO_AGENT, signal, verifies: callId };
        const { result, outcome, rpcError } = await this.call(request);
        if (!outcome) throw new Unrunnable('its tool is missing, not read-only or not allowed');
        const unsent = outcome === 'local_failure' && Boolean((tool ?? expected)?.helper);
        if (rpcError || outcome === 'unknown' || unsent) throw new Unrunnable('its tool gave no answer');
        return {
          text: textOf(result),
          structured: result.structuredContent,
          isError: result.isError === true,
        };
      },
    };
  }
}
