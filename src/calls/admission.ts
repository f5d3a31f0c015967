import type { Approvals } from '../approvals/approvals';
import { explainDecision } from '../approvals/explain';
import type { Config } from '../config/schema/config';
import { effectOf } from '../health/classify';
import { addEvidence } from '../health/evidence';
import type { VerifierContext } from '../health/verifiers';
import { unlessAborted } from '../async/waiting';
import type { Decision } from '../records/events';
import type { Journal } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import { errorResult } from '../contracts/results';
import { jobUri } from '../contracts/job';
import { Refusal, type Action, type Tool } from '../contracts/tool';
import type { Call, CallRequest } from './call';
import {
  retryWarning,
  firstAttempt,
  type UnresolvedEffect,
  type UnresolvedEffects,
} from './reconciliation/unresolved-effects';
import type { Jobs } from './jobs/jobs';
import { operationOf, type Operation, type Operations } from './operations';
import { chosenVerifiers, looksBeyondKey, planFor, verify, type Plan } from './verification';

export interface Admitted {
  readonly tool: Tool;
  readonly action: Action;
  readonly plan: Plan;
  /** Absent for a call that only reads. */
  readonly operation?: Operation;
}

interface AdmissionParts {
  config: () => Config;
  journal: Journal;
  redactor: Redactor;
  approvals: Approvals;
  operations: Operations;
  unresolved: UnresolvedEffects;
  jobs: Jobs;
  findTool: (name: string) => Tool | undefined;
  verifierContext: (callId: string, request: CallRequest) => VerifierContext;
}

const LABEL_CHARACTERS = 120;

export function labelOf(text: string, redactor: Redactor): string {
  const line = redactor.text(text).replace(/\s+/g, ' ').trim();
  return line.length > LABEL_CHARACTERS ? `${line.slice(0, LABEL_CHARACTERS - 1)}…` : line;
}

function decisionOfStop({ signal: { reason } }: Call): Omit<Decision, 'target'> {
  if (reason === 'absolute_timeout') return { verdict: 'expired', by: 'host' };
  return reason === 'host_ended'
    ? { verdict: 'withdrawn', by: 'host', reason: 'Callkeeper was closing or reloading.' }
    : { verdict: 'withdrawn', by: 'agent' };
}

/** Everything before dispatch: validation, guards and consent. */
export class Admission {
  constructor(private readonly parts: AdmissionParts) {}

  /** Ends the call and returns undefined if it was not allowed. Throws a `Refusal` if it cannot run. */
  async admit(call: Call, request: CallRequest): Promise<Admitted | undefined> {
    const { config, journal, redactor, operations, unresolved } = this.parts;
    const { name, args, session } = request;
    const tool = request.tool ?? (await this.awaitTool(call, request));
    if (!tool) return void this.decline(call, { ...decisionOfStop(call), target: '' }, undefined);
    const action = await tool.prepare(args, session);
    const plan = request.verifies ? {} : planFor(config(), name);
    if (request.verifies && !action.readOnly) throw new Refusal('A verifier may call only a read-only tool.');
    const operation = action.readOnly ? undefined : operationOf(journal, name, args, action, plan.key);
    const admitted = { tool, action, plan, operation };
    call.label = action.shell ? labelOf(action.label, redactor) : action.label;
    if (operation) {
      await this.settled(operation, call);
      this.refuseDuplicate(operation, action);
      operations.add(operation.key, call);
    }
    const target = this.recordable(action.target);
    const found = request.tool ? undefined : { helper: tool.helper, tool: tool.definition.name };
    call.record({ kind: 'validated', target, read_only: action.readOnly, found });

    const inDoubt = () => operation !== undefined && unresolved.about(operation).length > 0;
    for (;;) {
      const blocking = operation && inDoubt() ? await this.reconcile(operation, call, request, plan) : [];
      const doubt = blocking.find(({ effect }) => effect === 'happened') ?? blocking[0];
      const { verdict, by, scope, rule, reason } = await this.decide(call, request, admitted, doubt);
      const decision = { verdict, by, scope, rule, reason, target };
      if (decision.verdict !== 'allowed') return void this.decline(call, decision, doubt);
      for (const overruled of blocking) this.overrule(overruled, call);
      // Another call of this operation may have lost its reply while the user was deciding.
      const wasAsked = call.stage === 'awaiting_approval';
      if (operation && wasAsked) await this.settled(operation, call);
      if (wasAsked && inDoubt()) continue;
      call.record({ kind: 'authorized', decision });
      return admitted;
    }
  }

  /** Undefined if the call was stopped while its helper started. */
  private async awaitTool(call: Call, { expected }: CallRequest): Promise<Tool | undefined> {
    if (expected) await unlessAborted(call.signal, expected.listed()).catch(() => undefined);
    if (expected && call.signal.aborted) return undefined;
    const tool = expected && this.parts.findTool(expected.name);
    if (tool) return tool;
    const unknown = `There is no tool named "${call.origin.name}", or it is switched off.`;
    throw new Refusal(
      expected?.whyUnavailable() ?? `${unknown} List the tools again, and call one of those.`,
    );
  }

  /** An agent that times out cancels and retries at once, before the first call has ended. */
  private async settled({ key }: Operation, call: Call): Promise<void> {
    const { operations } = this.parts;
    for (
      let other = operations.stopping(key);
      other && !call.signal.aborted;
      other = operations.stopping(key)
    ) {
      await other.ended;
    }
  }

  private refuseDuplicate({ key }: Operation, { shell }: Action): void {
    const { config, operations, jobs } = this.parts;
    const first = config().guards.duplicates ? operations.duplicate(key, shell !== undefined) : undefined;
    if (!first) return;
    jobs.track(first);
    const same = shell ? 'The same command, in the same folder,' : 'The same call';
    const standing = first.stage === 'dispatched' ? 'running' : "waiting for the user's approval";
    throw new Refusal(
      `Not run. ${same} is already ${standing} as ${jobUri(first.id)}\n` +
        `Call job_wait with job "${first.id}" to get its result, or job_cancel to stop it first.`,
      'duplicates',
    );
  }

  /** Returns the doubts that still block the operation, once the destination has been asked again. */
  private async reconcile(
    operation: Operation,
    call: Call,
    request: CallRequest,
    plan: Plan,
  ): Promise<UnresolvedEffect[]> {
    const { unresolved } = this.parts;
    // A change that was found has happened, even if it has since been undone or has left the verifier's view.
    for (const doubt of unresolved.about(operation))
      if (doubt.effect === 'unknown' || doubt.effect === 'absent')
        await this.lookAgain(doubt, call, request, plan);

    const all = unresolved.about(operation);
    const blocking = all.filter(({ effect }) => effect === 'unknown' || effect === 'happened');
    for (const doubt of all) if (!blocking.includes(doubt)) unresolved.lift(doubt);
    const answered = all.find(({ effect }) => effect === 'answered');
    if (!answered) return blocking;
    throw new Refusal(
      `Not run. ${firstAttempt(answered)} did happen, though its reply was lost at the time. ` +
        'Carry on as if it had succeeded. Send this call again only if you mean to do it a second time.',
      'reconciliation',
    );
  }

  private async lookAgain(
    { key, callId, sentAt }: UnresolvedEffect,
    call: Call,
    request: CallRequest,
    plan: Plan,
  ) {
    const { unresolved, journal, verifierContext } = this.parts;
    if (!plan.effect && !plan.outcome) return;
    const inquiry = { args: request.args, lostSince: sentAt };
    const receipts = await verify(plan, inquiry, verifierContext(call.id, request));
    const evidence = addEvidence(chosenVerifiers(plan, key), receipts);
    // Only the retry's arguments are at hand. Where they may not be the first attempt's, a miss shows nothing.
    if (looksBeyondKey(plan) && effectOf(evidence) !== 'happened') return;
    journal.appendEvidence(callId, evidence, 'Checked again on a retry.');
    unresolved.update(key, callId, evidence);
  }

  private async decide(
    call: Call,
    request: CallRequest,
    { tool, action }: Admitted,
    doubt?: UnresolvedEffect,
  ): Promise<Omit<Decision, 'target'>> {
    const { approvals, journal } = this.parts;
    const { session, agent, args, verifies } = request;
    const asked = {
      callId: call.id,
      session,
      agent,
      tool,
      args,
      action,
      verifies,
      warning: doubt && retryWarning(doubt),
    };
    let decision = approvals.decideWithoutAsking(asked);
    if (!decision && !call.signal.aborted) {
      // Nobody is asked about a call that cannot be recorded.
      journal.flush();
      const question = approvals.ask(asked, call.signal);
      call.record({ kind: 'awaiting_approval', expires_at: question.expiresAt });
      call.enter('awaiting_approval');
      decision = await question.decision;
    }
    return decision && !call.signal.aborted ? decision : decisionOfStop(call);
  }

  private decline(call: Call, decision: Decision, doubt: UnresolvedEffect | undefined): void {
    const explanation = explainDecision(decision, call.origin.name);
    const next =
      doubt?.effect === 'happened'
        ? 'Do not retry: carry on as if it had succeeded.'
        : `Do not retry. Find out with a read-only call whether it happened, and ask the user to settle it in the Callkeeper sidebar or with "callkeeper reconcile ${doubt?.callId}".`;
    const text = doubt ? `Not run. ${retryWarning(doubt)} ${next}` : explanation;
    const reason = doubt && decision.by === 'user' ? `\n${explanation}` : '';
    const recorded = decision.reason ? { ...decision, reason: this.recordable(decision.reason) } : decision;
    call.end({ kind: 'cancelled', decision: recorded }, { result: errorResult(text + reason) });
  }

  private overrule(doubt: UnresolvedEffect, call: Call): void {
    const note = `The user allowed it to run again, as call ${call.id}.`;
    this.parts.journal.appendEvidence(doubt.callId, {}, note);
    this.parts.unresolved.lift(doubt);
  }

  private recordable(text: string): string {
    const { redactor, config } = this.parts;
    return redactor.capped(text, config().limits.recordedArgumentBytes).value as string;
  }
}
