import { explainDecision } from '../approvals/explain';
import { REVOKED, type Session } from '../contracts/session';
import type { Verdict } from '../approvals/queue';
import type { ApprovalRequest } from '../approvals/request';
import { namesOf } from '../config/tool-patterns';
import { effectOf } from '../health/classify';
import { addEvidence } from '../health/evidence';
import { unlessAborted } from '../async/waiting';
import type { Decision } from '../records/events';
import type { Redactor } from '../secrets/redaction';
import { withNote, errorResult } from '../contracts/results';
import { jobUri } from '../contracts/job';
import { Refusal, UnknownTool, type Action, type Tool } from '../contracts/tool';
import type { Call } from './call';
import { retryWarning, firstAttempt, type UnresolvedEffect } from './reconciliation/unresolved-effects';
import type { UndeliveredResult } from './reconciliation/undelivered-results';
import { watchFindings } from './reconciliation/watch-findings';
import { operationOf, type Operation, type Operations } from './operations';
import type { CallServices } from './services';
import { verify } from './verification';
import { chosenVerifiers, looksBeyondKey, planFor, verifiersOf, type Plan } from './verification-plan';

export interface Admitted {
  readonly tool: Tool;
  readonly action: Action;
  readonly plan: Plan;
  /** Absent for a call that only reads. */
  readonly operation?: Operation;
}

const LABEL_CHARACTERS = 120;

export function labelOf(text: string, redactor: Redactor): string {
  const line = redactor.text(text).replace(/\s+/g, ' ').trim();
  return line.length > LABEL_CHARACTERS ? `${line.slice(0, LABEL_CHARACTERS - 1)}…` : line;
}

function decisionOfStop({ signal: { reason } }: Call): Verdict {
  if (reason === 'absolute_timeout') return { verdict: 'expired', by: 'host' };
  return reason === 'host_ended'
    ? { verdict: 'withdrawn', by: 'host', reason: 'Callkeeper was closing or reloading.' }
    : { verdict: 'withdrawn', by: 'agent' };
}

/** Everything before dispatch: validation, guards and consent. */
export class Admission {
  constructor(
    private readonly options: Omit<CallServices, 'logs'>,
    private readonly operations: Operations,
  ) {}

  /** Ends the call and returns undefined if it is not to be dispatched. Throws a `Refusal` if it cannot run. */
  async admit(call: Call): Promise<Admitted | undefined> {
    const { config, journal, redactor, unresolved, undelivered } = this.options;
    const { request } = call;
    const { name, args, session } = request;
    const tool = request.tool ?? (await this.awaitTool(call));
    if (!tool) return void this.decline(call, { ...decisionOfStop(call), target: '' }, undefined);
    const action = await tool.prepare(args, session);
    const plan = request.verifies ? {} : planFor(config(), namesOf(tool), action.shell?.command);
    if (request.verifies && !action.readOnly) throw new Refusal('A verifier may call only a read-only tool.');
    const operation = action.readOnly ? undefined : operationOf(journal, tool.name, args, action, plan.key);
    const admitted = { tool, action, plan, operation };
    if (action.label !== name) call.step({ kind: 'labelled', label: labelOf(action.label, redactor) });
    if (operation) {
      await this.awaitStopping(operation, call);
      const lost = tool.native
        ? undelivered.takeRerun(operation.key, session.id)
        : request.delivery && undelivered.takeForRetry(operation.key, session.id, call.id);
      if (lost) return void this.answerRetry(call, lost);
      this.refuseDuplicate(operation, action, call);
      this.operations.add(operation.key, call);
      // Its result is owed to an agent that has not heard of it.
      if (request.repeats) call.step({ kind: 'answer_lost' });
    }
    const target = this.recordable(action.target);
    const found = request.tool ? undefined : { helper: tool.helper, tool: tool.definition.name };
    const folder = this.folderOf(tool, action, session);
    call.record({ kind: 'validated', target, read_only: action.readOnly, folder, found });

    const { agent, verifies, asking, byUser, repeats, caution } = request;
    const question = {
      callId: call.id,
      session,
      agent,
      tool,
      args,
      action,
      verifies,
      asking,
      byUser,
      caution,
    };
    const unresolvedNow = () => (operation ? unresolved.about(operation) : []);
    for (;;) {
      const blocking =
        operation && unresolvedNow().length > 0 ? await this.reconcile(operation, call, plan) : [];
      const earlier = blocking.find(({ effect }) => effect !== 'unknown') ?? blocking[0];
      const findings = operation && earlier && watchFindings(unresolved, operation, blocking);
      const asked = earlier ? { ...question, warning: retryWarning(earlier) } : question;
      const withdrawn = findings ? AbortSignal.any([call.signal, findings.signal]) : call.signal;
      let isOutdated: boolean | undefined;
      const decision = await this.decide(call, asked, withdrawn).finally(
        () => (isOutdated = findings?.end()),
      );
      // The first attempt was reconciled meanwhile, so that finding decides, and not an answer to the old warning.
      if (isOutdated && !call.signal.aborted && ['allowed', 'withdrawn'].includes(decision.verdict)) continue;
      if (decision.verdict !== 'allowed') return void this.decline(call, decision, earlier);
      if (!byUser) for (const overruled of blocking) unresolved.overrule(overruled, call.id);
      // Another call of this operation may have lost its reply while the user was deciding.
      const wasAsked = call.state.kind === 'awaiting_approval';
      if (operation && wasAsked) await this.awaitStopping(operation, call);
      const isNew = ({ callId, effect }: UnresolvedEffect) =>
        !byUser || (effect !== 'absent' && !blocking.some((known) => known.callId === callId));
      if (wasAsked && unresolvedNow().some(isNew)) continue;
      if (repeats) this.options.approvals.missed.forget(repeats.callId);
      call.record({ kind: 'authorized', decision });
      return call.state.kind === 'handed_over' ? undefined : admitted;
    }
  }

  /** Where a command runs, or where a file tool's relative paths start. Run Again needs it. */
  private folderOf(tool: Tool, { shell, powerShell }: Action, session: Session): string | undefined {
    if (shell) return powerShell === undefined ? shell.folder : undefined;
    if (tool.native || tool.group !== 'files') return undefined;
    const { local, remote } = this.options.workdirs.of(session);
    return remote ?? local;
  }

  /** Undefined if the call was stopped while its helper started. */
  private async awaitTool({ request, signal }: Call): Promise<Tool | undefined> {
    const { name, pendingTool, session } = request;
    if (session.revoked) throw new Refusal(`Not run. ${REVOKED}`);
    if (pendingTool) await unlessAborted(signal, pendingTool.listed()).catch(() => undefined);
    if (pendingTool && signal.aborted) return undefined;
    const tool = pendingTool && this.options.findTool(pendingTool.name).tool;
    if (tool) return tool;
    const unknown = `There is no tool named "${name}", or it is switched off. List the tools again, and call one of those.`;
    const why = pendingTool?.whyUnavailable();
    throw why ? new Refusal(why) : new UnknownTool(unknown);
  }

  /** An agent that times out cancels and retries at once. What the first call did is not known until it ends. */
  private async awaitStopping({ key }: Operation, call: Call): Promise<void> {
    const stopping = () => this.operations.find(key, ({ signal }) => signal.aborted);
    for (let other = stopping(); other && !call.signal.aborted; other = stopping()) await other.ended;
  }

  /** The call repeats one whose result its agent never got. */
  private answerRetry(call: Call, first: UndeliveredResult): void {
    const error = first.isRerun
      ? `Not run again. The user ran this call for you, as call ${first.callId}, at ${new Date(first.sentAt).toISOString().slice(0, 16)}Z.`
      : `Not run again. ${firstAttempt(first)} ran, but its result was not delivered.`;
    const text = `${error} That result follows. Send this call again only if you mean to do it a second time.`;
    const result = withNote(first.result, text);
    call.end({ kind: 'failed_before_dispatch', error, guard: 'duplicates' }, { result });
  }

  /** The guard can be switched off, but not for the retry of a call whose agent never heard of its job. */
  private refuseDuplicate({ key }: Operation, { exclusive }: Action, { request }: Call): void {
    const { config, jobs } = this.options;
    const isGuarded = ({ state }: Call) =>
      request.repeats !== undefined || (config().guards.duplicates && (state.isJob || Boolean(exclusive)));
    const first = this.operations.find(key, (other) => other.state.isAnswerLost || isGuarded(other));
    if (!first) return;
    jobs.track(first);
    const doing = first.state.kind === 'dispatched' ? 'running' : "waiting for the user's approval";
    const { tool, session } = first.request;
    const stop = tool?.native
      ? `. ${session.agent} runs it in its own shell.`
      : ', or job_cancel to stop it first.';
    const next = request.session.offers('jobs')
      ? `Call job_wait with job "${first.id}" to get its result${stop}`
      : `${session.agent} started it. Do other work until it has ended, or ask the user to stop it.`;
    const what = exclusive?.description ?? 'The same call';
    throw new Refusal(`Not run. ${what} is already ${doing} as ${jobUri(first.id)}\n${next}`, 'duplicates');
  }

  /** Returns the unresolved effects that still block the operation, once the destination has been asked again. */
  private async reconcile(operation: Operation, call: Call, plan: Plan): Promise<UnresolvedEffect[]> {
    const { unresolved } = this.options;
    // A change that was found has happened, even if it has since been undone or has left the verifier's view.
    for (const earlier of unresolved.about(operation))
      if (earlier.effect === 'unknown' || earlier.effect === 'absent')
        await this.lookAgain(earlier, call, plan);

    const all = unresolved.about(operation);
    if (call.request.byUser) return all.filter(({ effect }) => effect !== 'absent');
    const blocking = all.filter(({ effect }) => effect === 'unknown' || effect === 'happened');
    const answered = all.find(({ effect }) => effect === 'answered');
    // Each retry that waits must hear that it happened, so only the last of them lifts that.
    const isWaiting = (other: Call) => other !== call && other.state.kind === 'awaiting_approval';
    if (!answered || !this.operations.find(operation.key, isWaiting))
      for (const earlier of all) if (!blocking.includes(earlier)) unresolved.lift(earlier);
    if (!answered) return blocking;
    throw new Refusal(
      `Not run. ${firstAttempt(answered)} did happen, though its reply was lost at the time. ` +
        'Carry on as if it had succeeded. Send this call again only if you mean to do it a second time.',
      'reconciliation',
    );
  }

  private async lookAgain({ key, callId, sentAt }: UnresolvedEffect, call: Call, plan: Plan) {
    const { unresolved, journal, verifierContext } = this.options;
    if (verifiersOf(plan).length === 0) return;
    const { evidence: receipts, lookedAt } = await verify(
      { ...plan, baselines: unresolved.baselines.get(callId) },
      { args: call.request.args, sentAt, isReplyLost: true },
      verifierContext(call.id, call.request.session),
    );
    const evidence = addEvidence(chosenVerifiers(plan, key), receipts);
    // Only the retry's arguments are at hand. Where they may not be the first attempt's, a miss shows nothing.
    if (looksBeyondKey(plan) && effectOf(evidence) !== 'happened') return;
    journal.appendEvidence(callId, evidence, 'Checked again on a retry.', lookedAt);
    unresolved.update(key, callId, evidence);
  }

  /** Asks a person if need be. The decision is fit for the record. */
  async decide(call: Call, asked: ApprovalRequest, withdrawn: AbortSignal): Promise<Decision> {
    const { approvals, journal } = this.options;
    const { tool, action } = asked;
    let decision = call.request.decision ?? approvals.decide(asked);
    if (!decision && !call.signal.aborted) {
      // Nobody is asked about a call that cannot be recorded.
      if (!tool.worksOnFullDisk) journal.flush();
      const question = approvals.ask(asked, withdrawn);
      call.record({ kind: 'awaiting_approval', expires_at: question.expiresAt });
      decision = await question.decision;
    }
    const ruling: Verdict = decision && !call.signal.aborted ? decision : decisionOfStop(call);
    // A grant quotes its command line, which may hold a secret.
    const [rule, reason] = [ruling.rule, ruling.reason].map((text) => text && this.recordable(text));
    return { ...ruling, rule, reason, target: this.recordable(action.target) };
  }

  private decline(call: Call, decision: Decision, earlier: UnresolvedEffect | undefined): void {
    const explanation = explainDecision(decision, call.request.name);
    const next =
      earlier?.effect === 'happened'
        ? 'Do not retry: carry on as if it had succeeded.'
        : `Do not retry. Find out with a read-only call whether it happened, and ask the user to settle it in the Callkeeper sidebar or with "callkeeper reconcile ${earlier?.callId}".`;
    const text = earlier ? `Not run. ${retryWarning(earlier)} ${next}` : explanation;
    const reason = earlier && decision.by === 'user' ? `\n${explanation}` : '';
    call.end({ kind: 'cancelled', decision }, { result: errorResult(text + reason) });
  }

  private recordable(text: string): string {
    const { redactor, config } = this.options;
    return redactor.cappedText(text, config().limits.recordedArgumentBytes);
  }
}
