import { EventEmitter } from 'node:events';
import type { Config } from '../config/schema/config';
import type { Decision } from '../records/events';
import type { Tool } from '../contracts/tool';
import { digestOf } from '../json/digest';
import { cardOf, choicesOf, type Card } from './card';
import { DecisionPermits } from './decision-permits';
import { describeCoverage, Grants } from './grants';
import { MissedQuestions } from './missed-questions';
import { isCurrent, pinChanges, pinOf } from './pins';
import { Policy, type OpenRuling, type PolicyOptions } from './policy';
import type { Answer, Asker, Question } from './question';
import { QuestionQueue, type Verdict } from './queue';
import type { ApprovalRequest } from './request';
import { serverDigest, tieGrantsToServers } from './server-digest';

export type { Card } from './card';
export type { Question } from './question';

interface Options extends Omit<PolicyOptions, 'config' | 'grants'> {
  config: () => Config;
  asker: Asker;
  /** Whether the call's tool is still switched on for its agent, and still as it was listed. */
  isOffered: (request: ApprovalRequest) => boolean;
  isConnected?: (sessionId: string) => boolean;
  /** Shortens a target and masks its secrets. */
  labelOf?: (text: string) => string;
}

const refused = (reason: string): Verdict => ({ verdict: 'denied', by: 'host', reason });
const HOST_CLOSED: Verdict = { verdict: 'withdrawn', by: 'host', reason: 'Callkeeper closed or reloaded.' };
const TOOL_CHANGED: Verdict = {
  verdict: 'withdrawn',
  by: 'host',
  reason: 'The tool was changed or switched off meanwhile. List the tools again.',
};

function leftToPrompt({ action }: ApprovalRequest, reason: string): Decision {
  return { verdict: 'allowed', by: 'agent', left_to_prompt: true, reason, target: action.target };
}

/** A client that closes a question by itself has not shown it to anybody. */
function wentUnanswered({ verdict, by }: Verdict): boolean {
  return verdict === 'expired' || (by === 'agent' && (verdict === 'denied' || verdict === 'dismissed'));
}

/** Decides which calls may run, and asks a person about the rest. */
export class Approvals extends EventEmitter<{ change: [] }> {
  readonly grants: Grants;
  readonly missed: MissedQuestions;
  private readonly queue = new QuestionQueue(() => this.emit('change'));
  private compiled: Policy | undefined;
  private closed = false;

  constructor(private readonly options: Options) {
    super();
    this.grants = new Grants(options.paths).on('change', () => this.emit('change'));
    const { paths, isConnected = () => true, labelOf = () => '' } = options;
    this.missed = new MissedQuestions({ paths, isConnected, labelOf });
    try {
      tieGrantsToServers(this.grants, options.config());
    } catch {
      // A full disk must not stop the host. The next start tries again.
    }
  }

  /** Like `decideWithoutAsking`, for a call on its way: it may use up an approval that was given late. */
  decide(request: ApprovalRequest): Decision | undefined {
    const ruling = this.policy.judge(request);
    const late =
      ruling.kind === 'ask' && this.missed.useApproval(request, () => this.termsOf(request, ruling));
    if (late) {
      const verdict = this.allowOnce(request, ruling);
      const reason = verdict.reason ?? `Allowed after its question, in call ${late.id}, had gone unanswered.`;
      return { ...verdict, reason, target: request.action.target };
    }
    // Such a native call is judged again if its agent wants to ask.
    if (ruling.kind === 'ask' || request.asking?.stage !== 'before') this.missed.supersede(request);
    return this.decideWithoutAsking(request, ruling);
  }

  /** Undefined means that a person must be asked. */
  decideWithoutAsking(request: ApprovalRequest, ruling = this.policy.judge(request)): Decision | undefined {
    if (ruling.kind === 'decided') return ruling.decision;
    const { asking } = request;
    const isForAgent = asking?.canFallBack && !(asking.asksHere && this.options.asker.reachable(request));
    return isForAgent ? leftToPrompt(request, ruling.reason) : undefined;
  }

  ask(request: ApprovalRequest, withdrawn: AbortSignal): { expiresAt: number; decision: Promise<Decision> } {
    const { action, asking } = request;
    const timeoutAt = Date.now() + this.options.config().approvals.timeoutSeconds * 1000;
    const expiresAt = Math.min(timeoutAt, asking?.answerBy ?? Infinity);
    const decisionOf = (settled: Verdict): Decision => {
      const isAnswered =
        settled.verdict === 'allowed' || (settled.verdict === 'denied' && settled.by !== 'host');
      if (isAnswered || !asking?.canFallBack) return { ...settled, target: action.target };
      return leftToPrompt(request, `${this.policy.judge(request).reason} Nobody answered in Callkeeper.`);
    };
    const verdict = Promise.resolve(this.putQuestion(request, withdrawn, expiresAt));
    return { expiresAt, decision: verdict.then(decisionOf) };
  }

  /** Oldest first. */
  waiting(): Question[] {
    return this.queue.list();
  }

  /** Settles the waiting questions that a change of config, tools or grants has made pointless. */
  review(): void {
    for (const { id, request } of this.waiting()) {
      const verdict = this.decidedMeanwhile(request);
      if (verdict) this.queue.settle(id, verdict);
    }
  }

  describePolicy(tool: Tool): string {
    return this.policy.describe(tool);
  }

  endSession(id: string): void {
    this.grants.endSession(id);
  }

  /** Withdraws every question. Session grants stay, for the host that follows a reload. */
  close(): void {
    this.closed = true;
    for (const { id } of this.waiting()) this.queue.settle(id, HOST_CLOSED);
  }

  private get policy(): Policy {
    const config = this.options.config();
    if (this.compiled?.config !== config)
      this.compiled = new Policy({ ...this.options, config, grants: () => this.grants.list() });
    return this.compiled;
  }

  private putQuestion(
    request: ApprovalRequest,
    withdrawn: AbortSignal,
    expiresAt: number,
  ): Verdict | Promise<Verdict> {
    const { asker, config, isOffered } = this.options;
    if (this.closed) return HOST_CLOSED;
    if (withdrawn.aborted) return { verdict: 'withdrawn', by: 'agent' };
    if (!isOffered(request)) return TOOL_CHANGED;
    const ruling = this.policy.judge(request);
    if (ruling.kind === 'decided') return ruling.decision;

    const changes = this.lapseGrants(request.tool);
    const card = cardOf(request, { risk: ruling.risk, why: ruling.why, changes });
    if (!asker.reachable(request)) {
      this.keepMissed(request, card, ruling);
      const [coverage] = ruling.offer;
      const rule = coverage?.files ? 'An allow rule for that path' : 'An allow rule';
      const byRule = coverage && !coverage.unsandboxed && `${rule} in Callkeeper's config would let it run.`;
      return refused(
        [card.warning, `${card.risk}.`, card.why, 'There is nobody to ask.', byRule]
          .filter(Boolean)
          .join(' '),
      );
    }
    const { approvalsWaiting } = config().limits;
    if (this.queue.size >= approvalsWaiting) {
      return refused(`${approvalsWaiting} calls are already waiting for approval (limits.approvalsWaiting).`);
    }

    const choices = choicesOf(request, ruling);
    const { question, verdict } = this.queue.add({ request, expiresAt, card, choices }, withdrawn, (answer) =>
      this.verdictOf(answer, request, ruling),
    );
    try {
      asker.show(question);
    } catch (error) {
      question.answer({ choice: 'unreachable', reason: `The question could not be shown: ${String(error)}` });
    }
    return verdict.then((settled) => {
      if (settled.by === 'user' && settled.rule !== undefined) this.review();
      if (wentUnanswered(settled)) this.keepMissed(request, card, ruling);
      return settled;
    });
  }

  private keepMissed(request: ApprovalRequest, card: Card, ruling: OpenRuling): void {
    if (request.verifies || request.byUser) return;
    this.missed.add(request, card, this.termsOf(request, ruling), request.asking?.canFallBack === true);
  }

  /** What an approval rests on, beyond the call itself. If any of it changes, the retry asks again. */
  private termsOf({ tool, action, warning, asking }: ApprovalRequest, { risk }: OpenRuling): string {
    const server = serverDigest(tool.helper, this.options.config());
    return digestOf({
      risk,
      warning,
      server,
      pin: pinOf(tool),
      preview: action.preview,
      leaves: asking?.mayLeaveSandbox,
    });
  }

  private allowOnce({ callId, session }: ApprovalRequest, { userDecisions }: OpenRuling): Verdict {
    try {
      if (userDecisions?.length)
        new DecisionPermits(this.options.paths.home).add(callId, session.agent, userDecisions);
    } catch (error) {
      return refused(`The approval could not be stored: ${(error as Error).message}.`);
    }
    return { verdict: 'allowed', by: 'user', scope: 'once' };
  }

  /** Ends for good the grants that were given to another version of the tool, and says what has changed. */
  private lapseGrants(tool: Tool): string | undefined {
    const config = this.options.config();
    const outdated = this.grants
      .list()
      .filter((grant) => grant.tool === tool.name && !isCurrent(grant, tool, config));
    for (const grant of outdated) if (!grant.lapsed) this.grants.update(grant, { lapsed: true });
    const { pin, server } = outdated.at(-1) ?? {};
    if (pin === undefined) return undefined;
    const moved = server !== undefined && server !== serverDigest(tool.helper, config);
    const changes = [moved && "The helper's command or URL", pinChanges(pin, pinOf(tool) ?? pin)];
    return changes.filter(Boolean).join('\n') || undefined;
  }

  private verdictOf(answer: Answer, request: ApprovalRequest, ruling: OpenRuling): Verdict {
    const { offer, exact } = ruling;
    const { choice } = answer;
    if (choice === 'unreachable') return refused(answer.reason);
    if (choice === 'closed_by_client') return { verdict: answer.verdict, by: 'agent' };
    if (choice === 'deny')
      return { verdict: 'denied', by: 'user', reason: answer.reason?.trim() || undefined };
    if (choice === 'dismiss') return { verdict: 'dismissed', by: 'user' };

    const decidedMeanwhile = this.decidedMeanwhile(request);
    if (decidedMeanwhile && decidedMeanwhile.verdict !== 'allowed') return decidedMeanwhile;
    const once = this.allowOnce(request, ruling);
    const granted = choice === 'exact' ? (exact ? [exact] : []) : offer;
    if (once.verdict !== 'allowed' || choice === 'once' || granted.length === 0) return once;

    const { session, tool } = request;
    const scope = choice === 'workspace' ? 'workspace' : 'session';
    const bounds = {
      session: scope === 'session' ? { id: session.id, agent: session.agent } : undefined,
      pin: pinOf(tool),
      server: serverDigest(tool.helper, this.options.config()),
    };
    try {
      for (const coverage of granted) this.grants.add({ ...coverage, ...bounds });
    } catch (error) {
      return { ...once, reason: `The grant could not be stored: ${(error as Error).message}` };
    }
    return { ...once, scope, rule: granted.map(describeCoverage).join('; ') };
  }

  /** What has been decided about a call since its question was put, if anything. */
  private decidedMeanwhile(request: ApprovalRequest): Verdict | undefined {
    return this.options.isOffered(request) ? this.decideWithoutAsking(request) : TOOL_CHANGED;
  }
}
