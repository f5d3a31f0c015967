import type { MissedQuestion } from '../../approvals/missed-questions';
import type { Decision } from '../../records/events';
import { wasDeclined, wasMissed } from '../../records/history/summary';
import type { CallRecord } from '../../records/record';
import { timeOfDay } from './times';

const DECIDERS: Record<Decision['by'], string> = {
  user: 'by you',
  rule: 'by a rule',
  grant: 'by a grant that you gave earlier',
  default: "by the config's default",
  builtin: 'with no question, as this built-in tool needs none here',
  trusted_helper: 'with no question, as it is a read-only tool of a helper that you trust',
  agent: 'by the agent, under its own settings',
  host: 'by Callkeeper, which could not ask',
};

const SCOPES = { once: 'once', session: 'for this session', workspace: 'always in this workspace' };

/** Who decided what, in a sentence. */
export function decisionText({ verdict, by, scope, left_to_prompt }: Decision): string {
  if (left_to_prompt) return "Left to the agent's own prompt.";
  if (by === 'agent' && (verdict === 'denied' || verdict === 'dismissed'))
    return "The agent's client closed the question with no choice made. It may not have shown it to you.";
  return {
    allowed: `Allowed ${DECIDERS[by]}${scope ? `, ${SCOPES[scope]}` : ''}.`,
    denied: `Denied ${DECIDERS[by]}.`,
    dismissed: 'Dismissed by you.',
    expired: 'Nobody answered before the deadline.',
    withdrawn: by === 'agent' ? 'Withdrawn by the agent.' : 'Withdrawn before anybody answered.',
  }[verdict];
}

/** What became of a call, and what to do about it. */
export function verdictOf(record: CallRecord): { sentence: string; next: string } {
  const { health_reason, health_next, state, decision, guard, approval_expires_at } = record;
  if (record.tests_left === 'stale')
    return {
      sentence: 'Its tests passed, but files had changed when the agent stopped.',
      next: 'Run the tests again.',
    };
  if (wasMissed(record))
    return {
      sentence: `Nobody answered here, so it went on to ${record.agent}'s own prompt. Nothing shows that it ran.`,
      next: 'Nothing to do, unless you want it run after all.',
    };
  if (wasDeclined(record))
    return {
      sentence: `It never ran. It was declined in ${record.agent}.`,
      next: 'Nothing to do, unless you want it run after all.',
    };
  if (state === 'dispatched' && decision?.left_to_prompt)
    return {
      sentence: `${record.agent} asks about it in its own prompt, and does not say when you have answered.`,
      next: `If you have not, answer it in ${record.agent}.`,
    };
  if (record.native && state === 'dispatched')
    return { sentence: health_reason ?? '', next: runByAgent(record.agent) };
  if (health_reason !== null) return { sentence: health_reason, next: health_next ?? '' };
  if (state === 'awaiting_approval') {
    const deadline = approval_expires_at === null ? '' : ` before ${timeOfDay(approval_expires_at)}`;
    return { sentence: 'It waits for approval, and has not started.', next: `Allow or deny it${deadline}.` };
  }
  if (state === 'cancelled' && decision) {
    const next =
      decision.by === 'rule' || decision.by === 'default'
        ? 'To let it run, change approvals in the config.'
        : 'Nothing to do, unless you want it run after all.';
    return { sentence: `It never ran. ${decisionText(decision)}`, next };
  }
  if (state === 'failed_before_dispatch') {
    const by = guard === null ? '' : ` by the guard “${guard}”`;
    const sentence = `It was refused${by}, and never ran.`;
    return { sentence, next: 'Nothing to do: the agent was told why.' };
  }
  return { sentence: 'It is about to start.', next: 'Wait for it.' };
}

/** The next step for a call that never ran, while its question is kept as missed. */
export function nextForMissed({ answer, card, isCut }: MissedQuestion): string {
  if (answer?.choice === 'deny') return 'Nothing to do: you denied it afterwards.';
  if (answer) return `You allowed it afterwards. It runs once, when ${card.agent} sends it again.`;
  return isCut
    ? `Deny it, or have ${card.agent} send it again.`
    : `You can still answer. Allowing it lets ${card.agent}'s retry through, once.`;
}

/** It may have acted, its reply was lost, so the user can say whether it happened, or correct that. */
export function canReconcile({ evidence: { request } }: CallRecord): boolean {
  return request?.reply?.kind === 'lost' && !request.read_only;
}

/** Why a native call that is still running has no output here, and cannot be cancelled. */
export function runByAgent(agent: string): string {
  return `${agent} runs this itself: stop it there. Its output comes when ${agent} reports its end.`;
}
