import { EventEmitter } from 'node:events';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { Config } from '../config/schema/config';
import type { Decision } from '../records/events';
import type { Tool } from '../contracts/tool';
import { cardOf, choicesOf } from './card';
import { describeCoverage, Grants, type Coverage } from './grants';
import { pinChanges, pinOf } from './pins';
import { Policy } from './policy';
import type { Answer, Asker, Question } from './question';
import { Queue, type Verdict } from './queue';
import type { ApprovalRequest } from './request';

export type { Card, Choice } from './card';
export type { Answer, Asker, Question } from './question';
export type { ApprovalRequest };

interface Options {
  paths: WorkspacePaths;
  config: () => Config;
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

/** Decides which calls may run, and asks a person about the rest. */
export class Approvals extends EventEmitter<{ change: [] }> {
  readonly grants: Grants;
  private readonly queue = new Queue(() => this.emit('change'));
  private compiled: Policy | undefined;
  private closed = false;

  constructor(private readonly options: Options) {
    super();
    this.grants = new Grants(options.paths).on('change', () => this.emit('change'));
  }

  /** Undefined means that a person must be asked. */
  decideWithoutAsking(request: ApprovalRequest): Decision | undefined {
    const ruling = this.policy.judge(request);
    return ruling.kind === 'decided' ? ruling.decision : undefined;
  }

  ask(request: ApprovalRequest, withdrawn: AbortSignal): { expiresAt: number; decision: Promise<Decision> } {
    const expiresAt = Date.now() + this.options.config().approvals.timeoutSeconds * 1000;
    const { target } = request.action;
    const verdict = Promise.resolve(this.raise(request, withdrawn, expiresAt));
    return { expiresAt, decision: verdict.then((settled) => ({ ...settled, target })) };
  }

  /** Oldest first. */
  waiting(): Question[] {
    return this.queue.list();
  }

  /** Settles the waiting questions that a change of config, tools or grants has made pointless. */
  review(): void {
    for (const { id, request } of this.waiting()) {
      const verdict = this.overtaken(request);
      if (verdict) this.queue.settle(id, verdict);
    }
  }

  describePolicy(tool: Tool): string {
    return this.policy.standingOf(tool);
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
      this.compiled = new Policy(config, this.options.paths, () => this.grants.list());
    }
    return this.compiled;
  }

  private raise(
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
    const card = cardOf(request, { why: ruling.why, changes });
    if (!asker.reachable(request)) {
      const byRule = ruling.offer.length > 0 && "An allow rule in Callkeeper's config would let it run.";
      return refused([card.warning, card.why, 'There is nobody to ask.', byRule].filter(Boolean).join(' '));
    }
    const { approvalsWaiting } = config().limits;
    if (this.queue.size >= approvalsWaiting) {
      return refused(`${approvalsWaiting} calls are already waiting for approval (limits.approvalsWaiting).`);
    }

    const choices = choicesOf(request, ruling.offer);
    const { question, verdict } = this.queue.add(
      { request, expiresAt, card, choices },
      withdrawn,
      (answer) => {
        const offered = choices.some(({ id }) => id === answer.choice);
        return this.verdictOf(answer, request, offered ? ruling.offer : []);
      },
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

  /** Returns what changed since the newest grant that lapsed. */
  private lapseGrants(tool: Tool): string | undefined {
    const pin = pinOf(tool);
    const outdated = this.grants.list().findLast((grant) => grant.tool === tool.name && grant.pin !== pin);
    if (outdated?.pin === undefined || pin === undefined) return undefined;
    this.grants.lapse(tool.name, pin);
    return pinChanges(outdated.pin, pin);
  }

  private verdictOf(answer: Answer, request: ApprovalRequest, offer: readonly Coverage[]): Verdict {
    const { choice } = answer;
    if (choice === 'unreachable') return refused(answer.reason);
    if (choice === 'deny')
      return { verdict: 'denied', by: 'user', reason: answer.reason?.trim() || undefined };
    if (choice === 'dismiss') return { verdict: 'dismissed', by: 'user' };

    const overtaken = this.overtaken(request);
    if (overtaken && overtaken.verdict !== 'allowed') return overtaken;
    const once: Verdict = { verdict: 'allowed', by: 'user', scope: 'once' };
    if (choice === 'once' || offer.length === 0) return once;

    const session =
      choice === 'session' ? { id: request.session.id, agent: request.session.agent } : undefined;
    try {
      for (const coverage of offer) this.grants.add({ ...coverage, session, pin: pinOf(request.tool) });
    } catch (error) {
      return { ...once, reason: `The grant could not be stored: ${(error as Error).message}` };
    }
    return { ...once, scope: choice, rule: offer.map(describeCoverage).join('; ') };
  }

  /** What has been decided about a call since its question was raised, if anything. */
  private overtaken(request: ApprovalRequest): Verdict | undefined {
    return this.options.isOffered(request) ? this.decideWithoutAsking(request) : TOOL_CHANGED;
  }
}
