import type { Config } from '../config/schema/config';
import { messageOf } from '../errors/caught';
import { classify, effectOf } from '../health/classify';
import { addEvidence, type Evidence } from '../health/evidence';
import { errorResult, textOf, withNote } from '../contracts/results';
import type { Completion, Dispatch, Tool, ToolResult } from '../contracts/tool';
import type { Admitted } from './admission';
import { boundResult } from './bounded-result';
import type { Call } from './call';
import { Clocks, type Deadlines } from './clocks';
import { firstEvidence } from './first-evidence';
import type { CallServices } from './services';
import { needsVerifying, resultFacts, verify, withExpectation, type Plan } from './verification';

/** A call that has left the host, or that an earlier host sent. */
export interface DispatchedCall {
  readonly run: (dispatch: Dispatch) => Promise<Completion>;
  readonly plan: Plan;
  readonly deadlines: Deadlines;
  /** Absent for a call that only reads. */
  readonly operationKey?: string;
  readonly evidence: Evidence;
}

const ERROR_CHARACTERS = 500;

const NOT_SENT: Completion = {
  outcome: 'cancelled',
  reply: { kind: 'not_sent' },
  result: errorResult('The call was cancelled just before it would have started. Nothing ran.'),
};

export function deadlinesOf(config: Config, tool: Tool, sentAt: number): Deadlines {
  const { callIdleSeconds, callAbsoluteSeconds } = config.limits;
  const helper = tool.helper === null ? undefined : config.mcpServers[tool.helper];
  return {
    idleSeconds: helper && (helper.idleSeconds ?? callIdleSeconds),
    absoluteAt: sentAt + (tool.absoluteSeconds?.() ?? helper?.absoluteSeconds ?? callAbsoluteSeconds) * 1000,
  };
}

/** Everything from dispatch to the terminal record. */
export class Execution {
  constructor(
    private readonly options: Omit<CallServices, 'approvals' | 'findTool'>,
    private readonly promote: (call: Call) => void,
  ) {}

  /** Stores the attempt. It throws, and nothing may be sent, if the journal cannot take it. */
  async prepare(call: Call, admitted: Admitted): Promise<DispatchedCall> {
    const { config, journal, jobs } = this.options;
    const { tool, action, operation } = admitted;
    const plan = withExpectation(admitted.plan, action);
    const deadlines = deadlinesOf(config(), tool, Date.now());
    const evidence = firstEvidence(admitted, plan, deadlines);
    if (tool.durable) jobs.saveForAdoption(call, plan);
    call.record({ kind: 'dispatched', operation: operation?.key, evidence });
    await (operation ? journal.sync() : journal.written()).catch((error: unknown) => {
      // Its events wait in memory for the journal's next write.
      if (!tool.worksOnFullDisk) throw error;
    });
    const run = (dispatch: Dispatch) =>
      dispatch.signal.aborted ? Promise.resolve(NOT_SENT) : action.run(dispatch);
    return { run, plan, deadlines, operationKey: operation?.key, evidence };
  }

  /** Runs the call under its clocks, verifies it and ends it. */
  async follow(call: Call, dispatched: DispatchedCall): Promise<void> {
    const { unresolved } = this.options;
    const { operationKey, plan } = dispatched;
    const readOnly = operationKey === undefined;
    const { completion, evidence: gathered } = await this.attempt(call, dispatched);
    if (call.state.kind === 'handed_over') return;

    const isUnresolved = !readOnly && completion.reply.kind === 'lost';
    const sentAt = dispatched.evidence.request?.sent_at ?? call.receivedAt;
    if (isUnresolved) unresolved.keep({ key: operationKey, callId: call.id, sentAt, effect: 'unknown' });
    let added = newIn(gathered, dispatched.evidence);
    if (needsVerifying(plan, completion.reply, readOnly) && call.signal.reason !== 'host_ended') {
      call.record({ kind: 'verifying' });
      const receipts = await this.verify(call, dispatched, isUnresolved ? undefined : completion.result);
      added = addEvidence(added, receipts);
    }
    const evidence = addEvidence(dispatched.evidence, added);
    if (isUnresolved) unresolved.update(operationKey, call.id, evidence);
    const warning = warningFor(evidence, isUnresolved);
    try {
      await this.finish(call, dispatched, completion, added, warning);
    } catch (error) {
      // A result that is laid out for `read_output` can outgrow the longest string. Its call must end all the same.
      const text = `The call ran, but its result cannot be passed on: ${(error as Error).message}. Do not repeat it.`;
      const withoutResult = { ...completion, result: errorResult(text), rpcError: undefined };
      await this.finish(call, dispatched, withoutResult, added, warning);
    }
  }

  private async attempt(call: Call, dispatched: DispatchedCall) {
    const { plan, operationKey } = dispatched;
    const clocks = new Clocks(dispatched.deadlines, (reason) => call.stop(reason));
    const dispatch: Dispatch = {
      callId: call.id,
      receivedAt: call.receivedAt,
      signal: call.signal,
      agent: call.request.agent,
      meta: call.request.meta,
      progress: (progress) => void (clocks.accept(progress) && call.report(progress)),
      waiting: (answer) => clocks.waiting(answer),
      promote: () => this.promote(call),
      held: () => call.step({ kind: 'held' }),
      late: (...report) => void this.takeLate(call, dispatched, ...report),
    };
    const run = () => dispatched.run(dispatch).catch(brokenRun);
    // Only a read is known to be safe to repeat.
    const retries = operationKey === undefined ? (plan.retries ?? 0) : 0;
    let completion = await run();
    let attempts = 1;
    for (; attempts <= retries && !call.signal.aborted && isFailure(completion); attempts++)
      completion = await run();

    const { reply } = completion;
    const ending = {
      reply,
      replied_at: reply.kind === 'lost' ? undefined : Date.now(),
      progress: clocks.stop(),
      cancelled_at: call.signal.aborted ? Date.now() : undefined,
      attempts: attempts > 1 ? attempts : undefined,
    };
    return { completion, evidence: addEvidence(completion.evidence ?? {}, { request: ending }) };
  }

  private verify(call: Call, { plan, evidence }: DispatchedCall, result: ToolResult | undefined) {
    const facts = result ? { result: resultFacts(result) } : { lostSince: evidence.request?.sent_at ?? 0 };
    const { args, session } = call.request;
    return verify(plan, { args, ...facts }, this.options.verifierContext(call.id, session));
  }

  private async finish(
    call: Call,
    dispatched: DispatchedCall,
    completion: Completion,
    evidence: Evidence,
    warning?: string,
  ) {
    const { config, redactor } = this.options;
    const { outcome, exit, stderr, files, reply } = completion;
    const whole = completion.bounded === true || call.request.verifies !== undefined;
    const bounded = await this.forAgent(call, completion.result, whole);
    const result = warning ? withNote(bounded, warning) : bounded;
    const wasCancelled =
      call.signal.reason === 'cancelled' && reply.kind !== 'result' && reply.kind !== 'tool_error';
    const exitStatus = exit?.status ?? undefined;
    const rpcError = completion.rpcError && redactor.known(completion.rpcError);
    this.keepUntilDelivered(call, dispatched, { ...completion, result });
    call.end(
      {
        kind: wasCancelled ? 'cancelled_after_dispatch' : 'finished',
        outcome,
        exit_status: exitStatus,
        exit_signal: exit?.signal ?? undefined,
        error: outcome === 'success' ? undefined : firstLine(redactor.text(textOf(result))),
        result: redactor.capped(result, config().limits.recordedResultBytes).value,
        stderr,
        files,
        evidence,
      },
      { result, rpcError, outcome, exitStatus, wasSent: reply.kind !== 'not_sent' },
    );
  }

  /** Before the terminal record, so that whenever the host dies, something stands in the way of a second run. */
  private keepUntilDelivered(call: Call, dispatched: DispatchedCall, completion: Completion): void {
    const { id: callId, request, state } = call;
    const { outcome, result, reply, exit } = completion;
    const operation = dispatched.operationKey;
    const hasResult = reply.kind !== 'lost' && reply.kind !== 'not_sent' && reply.kind !== 'stopped';
    if (!operation || !hasResult || request.tool?.worksOnFullDisk || !(request.delivery ?? state.isJob))
      return;
    const times = { sentAt: dispatched.evidence.request?.sent_at ?? call.receivedAt, endedAt: Date.now() };
    const ending = { outcome, result, exitStatus: exit?.status ?? undefined };
    const isOwnOnly = state.isJob && this.options.jobs.isAnnounced(callId);
    const kept = { callId, operation, sessionId: request.session.id, isOwnOnly, ...times, ...ending };
    const wasCancelled = !state.isJob && request.signal?.aborted === true;
    this.options.undelivered.keep(callId, kept, state.isAnswerLost || wasCancelled);
  }

  private async forAgent(call: Call, result: ToolResult, whole: boolean): Promise<ToolResult> {
    const { config, redactor, logs } = this.options;
    await redactor.ready();
    const masked = redactor.known(result);
    return whole ? masked : boundResult(masked, call.id, config().output.resultTextBytes, logs);
  }

  /** New evidence is appended after the terminal record, which stays as it was. */
  private async takeLate(call: Call, dispatched: DispatchedCall, ...report: Parameters<Dispatch['late']>) {
    const [late, note, result] = report;
    const { unresolved, jobs } = this.options;
    await call.ended;
    const succeeded = result && late.request?.reply?.kind === 'result';
    const evidence = succeeded ? addEvidence(late, await this.verify(call, dispatched, result)) : late;
    call.record({ kind: 'evidence', evidence, note });
    if (dispatched.operationKey)
      unresolved.update(dispatched.operationKey, call.id, addEvidence(dispatched.evidence, evidence));
    if (result && call.state.isJob) jobs.replaceResult(call.id, await this.forAgent(call, result, false));
  }
}

/** The session and the catalog seldom change during a call, and are a third of its record if stored twice. */
function newIn(later: Evidence, known: Evidence): Evidence {
  if (later.session !== known.session || later.catalog !== known.catalog) return later;
  return { request: later.request, effect: later.effect, outcome: later.outcome };
}

function isFailure({ reply }: Completion): boolean {
  return reply.kind === 'tool_error' || reply.kind === 'lost' || reply.kind === 'not_sent';
}

/** A tool broke its promise not to throw, so nothing is known of what it did. */
function brokenRun(error: unknown): Completion {
  const text = `Callkeeper failed while running this call: ${messageOf(error)}`;
  return { outcome: 'unknown', reply: { kind: 'lost', cause: 'crash' }, result: errorResult(text) };
}

function firstLine(text: string): string {
  return text.slice(0, ERROR_CHARACTERS).split('\n', 1).join('');
}

/** What the agent must hear beyond the tool's own result. */
function warningFor(evidence: Evidence, isUnresolved: boolean): string | undefined {
  if (!isUnresolved && !evidence.effect?.receipt && !evidence.outcome?.receipt) return undefined;
  // The state of the helper may outrank these, and must not hide them.
  const { health, reason, next } = classify({ ...evidence, session: undefined, catalog: undefined });
  if (health === 'false_success') return `Callkeeper's check failed. ${reason} ${next}`;
  if (!isUnresolved) return undefined;
  return {
    happened: 'Callkeeper checked the destination: the change did happen. Do not send this call again.',
    absent: 'Callkeeper checked the destination: the change did not happen. You may send this call again.',
    unknown:
      'This call may have acted, so Callkeeper will not run it again unless the user agrees. ' +
      'Find out with a read-only call whether it happened, and tell the user.',
  }[effectOf(evidence)];
}
