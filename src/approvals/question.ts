import type { Card, Choice, Scope } from './card';
import type { ApprovalRequest } from './request';

export type Answer =
  | { readonly choice: Scope | 'dismiss' }
  /** The agent reads the reason. */
  | { readonly choice: 'deny'; readonly reason?: string }
  /** The agent's client closed the form with no choice made, perhaps without showing it to anybody. */
  | { readonly choice: 'closed_by_client'; readonly verdict: 'denied' | 'dismissed' }
  /** The question could not be put to anybody after all. */
  | { readonly choice: 'unreachable'; readonly reason: string };

export interface Question {
  /** The call's id. */
  readonly id: string;
  readonly request: ApprovalRequest;
  readonly expiresAt: number;
  readonly card: Card;
  /** Allow once comes first and Deny last. A grant is offered only if it would spare the next question. */
  readonly choices: readonly Choice[];
  /** Aborts when the question is settled, in whatever way. */
  readonly closed: AbortSignal;
  /** Only the first answer counts, and only before the deadline. */
  answer(answer: Answer): void;
}

/** Whoever puts questions to the user. */
export interface Asker {
  reachable(request: ApprovalRequest): boolean;
  /** Called once for each question, in order, as it joins the queue. */
  show(question: Question): void;
}
