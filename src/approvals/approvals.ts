import { EventEmitter } from 'node:events';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import type { Decision } from '../records/events';
import type { Tool } from '../contracts/tool';
import { cardOf, choicesOf } from './card';
import { DecisionPermits } from './decision-permits';
import { describeCoverage, Grants } from './grants';
import { isCurrent, pinChanges, pinOf } from './pins';
import { Policy, type OpenRuling } from './policy';
import type { Answer, Asker, Question } from './question';
import { QuestionQueue, type Verdict } from './queue';
import type { ApprovalRequest } from './request';
import { serverDigest, tieGrantsToServers } from './server-digest';

export type { Card, Choice } from './card';
export type { Answer, Asker, Question } from './question';
export type { ApprovalRequest };

interface Options {
  paths: WorkspacePaths;
  config: () => Config;
  /** Every file that the config is read from. A change to one always asks. */
  configFiles?: () => readonly string[];
  asker: Asker;
  /** Whether the call's tool is still switched on for its agent, and still as it was listed. */
  isOffered: (request: ApprovalRequest) => boolean;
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

/** Decides which calls may run, and asks a person about the rest. */
export class Approvals extends EventEmitter<{ change: [] }> {
  readonly grants: Grants;
  private readonly queue = new QuestionQueue(() => this.emit('change'));
  private compiled: Policy | undefined;
  private closed = false;

  constructor(private readonly options: Options) {
    super();
    this.grants = new Grants(options.paths).on('change', () => this.emit('change'));
    try {
      tieGrantsToServers(this.grants, options.config());
    } catch {
      // A full disk must not stop the host. The next start tries again.
    }
  }

  /** Undefined means that a person must be asked. */
  decideWithoutAsking(request: ApprovalRequest): Decision | undefined {
    const ruling = this.policy.judge(request);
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
    if (this.compiled?.config !== config) {
      const { paths, configFiles } = this.options;
      this.compiled = new Policy(config, paths, () => this.grants.list(), configFiles?.());
    }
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
      return settled;
    });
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

  private verdictOf(
    answer: Answer,
    request: ApprovalRequest,
    { offer, exact, userDecisions }: OpenRuling,
  ): Verdict {
    const { choice } = answer;
    if (choice === 'unreachable') return refused(answer.reason);
    if (choice === 'closed_by_client') return { verdict: answer.verdict, by: 'agent' };
    if (choice === 'deny')
      return { verdict: 'denied', by: 'user', reason: answer.reason?.trim() || undefined };
    if (choice === 'dismiss') return { verdict: 'dismissed', by: 'user' };

    const decidedMeanwhile = this.decidedMeanwhile(request);
    if (decidedMeanwhile && decidedMeanwhile.verdict !== 'allowed') return decidedMeanwhile;
    if (userDecisions?.length) {
      try {
        new DecisionPermits(this.options.paths.home).add(
          request.callId,
          request.session.agent,
          userDecisions,
        );
      } catch (error) {
        return refused(`The approval could not be stored: ${(error as Error).message}.`);
      }
    }
    const once: Verdict = { verdict: 'allowed', by: 'user', scope: 'once' };
    const granted = choice === 'exact' ? (exact ? [exact] : []) : offer;
    if (choice === 'once' || granted.length === 0) return once;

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
