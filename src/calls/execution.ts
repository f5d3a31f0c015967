import type { Config } from '../config/schema/config';
import { messageOf } from '../errors/caught';
import { addEvidence, type Evidence } from '../health/evidence';
import { judgeTestRun } from '../health/test-runs/judge';
import { errorResult, withNote } from '../contracts/results';
import type { Completion, Dispatch, Tool } from '../contracts/tool';
import type { Admitted } from './admission';
import type { Call } from './call';
import { isOpen } from './call-state';
import { ChangeTracking, type TrackedCall } from './change-tracking';
import { Clocks, type Deadlines } from './clocks';
import { Ending } from './ending';
import { firstEvidence } from './first-evidence';
import type { CallServices } from './services';
import { claimOf, warningFor } from './verdict';
import {
  needsVerifying,
  outputOf,
  resultFacts,
  verify,
  type CallEnding,
  type Verified,
} from './verification';
import { withBaselines, type Plan } from './verification-plan';

/** A call that has left the host, or that an earlier host sent. */
export interface DispatchedCall {
  readonly run: (dispatch: Dispatch) => Promise<Completion>;
  readonly plan: Plan;
  readonly deadlines: Deadlines;
  /** Absent for a call that only reads. */
  readonly operationKey?: string;
  readonly evidence: Evidence;
  readonly isCommand?: boolean;
  readonly tracked: TrackedCall;
}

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

/** Dispatches a call, follows it and verifies it. */
export class Execution {
  private readonly ending: Ending;

  constructor(
    private readonly options: Omit<CallServices, 'approvals' | 'findTool'>,
    private readonly promote: (call: Call) => void,
  ) {
    this.ending = new Ending(options);
  }

  /** Has the verifiers read what is there before the call. It can take as long as they do. */
  async takeBaselines(call: Call, admitted: Admitted): Promise<Admitted> {
    const { args, session } = call.request;
    const context = { ...this.options.verifierContext(call.id, session), signal: call.signal };
    return { ...admitted, plan: await withBaselines(admitted.plan, admitted.action, args, context) };
  }

  /** Stores the attempt. It throws, and nothing may be sent, if the journal cannot take it. */
  async prepare(call: Call, admitted: Admitted): Promise<DispatchedCall> {
    const { config, journal, jobs, unresolved } = this.options;
    const { tool, action, operation, plan } = admitted;
    const deadlines = deadlinesOf(config(), tool, Date.now());
    const evidence = firstEvidence(admitted, plan, deadlines);
    if (tool.durable) jobs.saveForAdoption(call, plan);
    call.record({ kind: 'dispatched', operation: operation?.key, evidence });
    await (operation ? journal.sync() : journal.written()).catch((error: unknown) => {
      // Its events wait in memory for the journal's next write.
      if (!tool.worksOnFullDisk) throw error;
    });
    if (plan.baselines) unresolved.baselines.set(call.id, plan.baselines);
    const tracked = await new ChangeTracking(this.options).begin(call, admitted);
    const run = (dispatch: Dispatch) =>
      dispatch.signal.aborted ? Promise.resolve(NOT_SENT) : action.run(dispatch);
    return {
      run,
      plan,
      deadlines,
      operationKey: operation?.key,
      evidence,
      isCommand: action.shell !== undefined,
      tracked,
    };
  }

  /** Runs the call under its clocks, verifies it and ends it. */
  async follow(call: Call, dispatched: DispatchedCall): Promise<void> {
    const { unresolved } = this.options;
    const { operationKey, plan } = dispatched;
    const readOnly = operationKey === undefined;
    const { completion, evidence: gathered } = await this.attempt(call, dispatched);
    if (call.state.kind === 'handed_over') return;
    // As a native call, it was denied at its agent's prompt.
    if (!isOpen(call.state)) {
      if (plan.baselines) unresolved.baselines.delete(call.id);
      return void dispatched.tracked.end(NOT_SENT);
    }

    const isUnresolved = !readOnly && completion.reply.kind === 'lost';
    const sentAt = dispatched.evidence.request?.sent_at ?? call.receivedAt;
    if (isUnresolved) unresolved.keep({ key: operationKey, callId: call.id, sentAt, effect: 'unknown' });
    // Before the verifiers, which may write files of their own.
    const files = await dispatched.tracked.end(completion);
    if (!isOpen(call.state)) return;
    let found: Verified = { evidence: {} };
    if (needsVerifying(plan, claimOf(completion), readOnly) && call.signal.reason !== 'host_ended') {
      call.record({ kind: 'verifying' });
      found = await this.verify(call, dispatched, isUnresolved ? undefined : completion);
    } else if (plan.command?.tests && completion.reply.kind === 'tool_error') {
      found.tests = judgeTestRun(
        plan.command.tests,
        await outputOf(call.id, completion, this.options.logs),
      ).tests;
    }
    found.evidence = addEvidence(newIn(gathered, dispatched.evidence), found.evidence);
    const evidence = addEvidence(dispatched.evidence, found.evidence);
    if (isUnresolved) unresolved.update(operationKey, call.id, evidence);
    else if (plan.baselines) unresolved.baselines.delete(call.id);
    const claimed = addEvidence(evidence, { request: { reply: claimOf(completion) } });
    const warnings = [dispatched.tracked.takeWarning(), warningFor(claimed, isUnresolved, found.lookedAt)];
    const warning = warnings.filter(Boolean).join('\n') || undefined;
    await this.ending.end(call, dispatched, completion, { files, warning, ...found });
  }

  private async attempt(call: Call, dispatched: DispatchedCall) {
    const { plan, operationKey, tracked } = dispatched;
    const clocks = new Clocks(dispatched.deadlines, (reason) => call.stop(reason));
    const dispatch: Dispatch = {
      callId: call.id,
      receivedAt: call.receivedAt,
      signal: call.signal,
      agent: call.request.agent,
      meta: call.request.meta,
      takeWarning: () => tracked.takeWarning(),
      restartTracking: () => tracked.restart(),
      showWait: (message) => call.report({ progress: 0, message }),
      progress: (progress) => void (clocks.accept(progress) && call.report(progress)),
      waiting: (answer) => clocks.waiting(answer),
      showStderr: (stderr) => call.showStderr(stderr),
      promote: () => this.promote(call),
      held: () => call.step({ kind: 'held' }),
      late: (...report) => void this.takeLate(call, dispatched, ...report),
    };
    const run = () => dispatched.run(dispatch).catch(brokenRun);
    // Only a read is known to be safe to repeat, and only an agent can repeat its own.
    const retries = operationKey === undefined && !call.request.tool?.native ? (plan.retries ?? 0) : 0;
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
      // A native call is cancelled in its agent, which only reports that.
      on_purpose:
        call.signal.reason === 'cancelled' ||
        (completion.outcome === 'cancelled' && call.request.tool?.native) ||
        undefined,
      status_unknown: (dispatched.isCommand && reply.kind === 'result' && !completion.exit) || undefined,
      attempts: attempts > 1 ? attempts : undefined,
    };
    return { completion, evidence: addEvidence(completion.evidence ?? {}, { request: ending }) };
  }

  /** `ending` is undefined if the reply was lost. */
  private async verify(call: Call, dispatched: DispatchedCall, ending: CallEnding | undefined) {
    const { plan, evidence, operationKey } = dispatched;
    const { args, session } = call.request;
    const facts = {
      args,
      sentAt: operationKey === undefined ? undefined : (evidence.request?.sent_at ?? 0),
      isReplyLost: !ending,
      result: ending && resultFacts(ending.result),
      output: ending && plan.command && (await outputOf(call.id, ending, this.options.logs)),
      own: ending?.evidence?.outcome,
    };
    return verify(plan, facts, this.options.verifierContext(call.id, session));
  }

  /** New evidence is appended after the terminal record, which stays as it was. */
  private async takeLate(call: Call, dispatched: DispatchedCall, ...report: Parameters<Dispatch['late']>) {
    const [late, note, result] = report;
    const { unresolved, jobs } = this.options;
    await call.ended;
    const succeeded = result && late.request?.reply?.kind === 'result';
    const verified = succeeded ? await this.verify(call, dispatched, { result }) : undefined;
    const evidence = addEvidence(late, verified?.evidence);
    call.record({ kind: 'evidence', evidence, note, looked_at: verified?.lookedAt });
    if (dispatched.operationKey)
      unresolved.update(dispatched.operationKey, call.id, addEvidence(dispatched.evidence, evidence));
    if (!result || !call.state.isJob) return;
    const { bounded } = await this.ending.forAgent(call, result, false);
    const warning = warningFor(addEvidence(dispatched.evidence, evidence), false, verified?.lookedAt);
    jobs.replaceResult(call.id, warning ? withNote(bounded, warning) : bounded);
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
