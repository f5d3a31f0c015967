import type { Approvals, Card, Question } from '../../approvals/approvals';
import type { MissedQuestion } from '../../approvals/missed-questions';
import type { Host } from '../../host';
import { plainLine } from '../plain-text';

/** A question that the user can answer: one that waits, or one that they missed. */
export type Asked = Question | MissedQuestion;

export function isWaiting(asked: Asked): asked is Question {
  return 'closed' in asked;
}

/** It went on to its agent's own prompt, and the agent is still there. */
export function isAtPrompt({ gateway }: Host, asked: Asked): boolean {
  return !isWaiting(asked) && !!asked.isLeftToPrompt && gateway.hooks.isAtPrompt(asked.session.id, asked.id);
}

/** The missed questions that have had no answer, oldest first. */
export function unanswered({ missed }: Approvals): MissedQuestion[] {
  return missed.list().filter(({ answer }) => !answer);
}

/** In the order of their rows. An approval that came late is listed until its agent uses it. */
export function allAsked(approvals: Approvals): Asked[] {
  return [
    ...approvals.waiting(),
    ...approvals.missed.list().filter(({ answer }) => answer?.choice !== 'deny'),
  ];
}

export function findAsked(approvals: Approvals, id: string | undefined): Asked | undefined {
  return allAsked(approvals).find((asked) => asked.id === id);
}

export function headingOf(asked: Asked): string {
  const agent = plainLine(asked.card.agent, 30);
  const wants = !isWaiting(asked) ? 'wanted' : asked.request.byUser ? 'want' : 'wants';
  return `${agent} ${wants} to call ${asked.card.tool}`;
}

export function describeCall({ tool, target }: Card): string {
  return `${tool}: ${plainLine(target, 120)}`;
}

export function summaryOf(asked: Asked): string {
  return `${headingOf(asked)}: ${plainLine(asked.card.target, 120)} (${plainLine(asked.card.risk, 120)})`;
}
