import type { CallFact } from '../records/events';

/** What is known of a call in every state. */
interface Known {
  /** The command or tool: short, on one line, with secrets masked. */
  readonly label: string;
  /** Where its age as a job counts from. A wait for approval is no part of a run. */
  readonly startedAt: number;
  readonly isJob: boolean;
  /** Its agent has had no answer, and can no longer be sent one. */
  readonly isAnswerLost: boolean;
}

/** Where a call is in the pipeline. Only `transition` makes a new one. */
export type CallState = Known &
  (
    | { readonly kind: 'received' | 'validated' | 'awaiting_approval' | 'authorized' }
    /** `isHeld`: its work has reached the warden, and would outlive this host. */
    | { readonly kind: 'dispatched'; readonly isHeld: boolean }
    | { readonly kind: 'ended' }
    /** The next host goes on with it, under the same id. */
    | { readonly kind: 'handed_over' }
  );

/** What can happen to a call: the journal's events, and four steps that are not recorded. */
export type CallStep =
  | Pick<CallFact, 'kind'>
  | { readonly kind: 'labelled'; readonly label: string }
  | { readonly kind: 'held' | 'answer_lost' | 'handed_over' };

type StateKind = CallState['kind'];

const UNDISPATCHED: StateKind[] = ['received', 'validated', 'awaiting_approval', 'authorized'];
const OPEN: StateKind[] = [...UNDISPATCHED, 'dispatched'];

/** The states in which each step may happen. */
const ALLOWED: Record<CallStep['kind'], StateKind[]> = {
  received: ['received'],
  labelled: ['received'],
  validated: ['received'],
  awaiting_approval: ['validated', 'awaiting_approval'],
  authorized: ['validated', 'awaiting_approval'],
  dispatched: ['authorized'],
  adopted: ['received'],
  held: ['dispatched'],
  verifying: ['dispatched'],
  promoted: OPEN,
  answer_lost: OPEN,
  handed_over: OPEN,
  finished: ['dispatched'],
  cancelled_after_dispatch: ['dispatched'],
  // The attempt may be on record although the call never left, as when the disk has filled up.
  failed_before_dispatch: OPEN,
  cancelled: UNDISPATCHED,
  evidence: ['ended'],
  acknowledged: ['ended'],
};

export function initialState(label: string, receivedAt: number, isJob = false): CallState {
  return { kind: 'received', label, startedAt: receivedAt, isJob, isAnswerLost: false };
}

export function isOpen({ kind }: CallState): boolean {
  return kind !== 'ended' && kind !== 'handed_over';
}

/** Throws for a step that cannot happen in this state. A call that was handed over takes no more steps. */
export function transition(state: CallState, step: CallStep, now: number): CallState {
  if (state.kind === 'handed_over') return state;
  if (!ALLOWED[step.kind].includes(state.kind))
    throw new Error(`A call that is ${state.kind} cannot take the step "${step.kind}".`);
  switch (step.kind) {
    case 'labelled':
      return { ...state, label: step.label };
    case 'validated':
    case 'awaiting_approval':
    case 'handed_over':
      return { ...state, kind: step.kind };
    case 'authorized':
      return { ...state, kind: step.kind, startedAt: state.kind === 'validated' ? state.startedAt : now };
    // Verifiers run in the host, so a call is no longer held while they do.
    case 'dispatched':
    case 'verifying':
      return { ...state, kind: 'dispatched', isHeld: false };
    case 'held':
      return { ...state, kind: 'dispatched', isHeld: true };
    case 'adopted':
      return { ...state, kind: 'dispatched', isHeld: true, isJob: true };
    case 'promoted':
      return { ...state, isJob: true };
    case 'answer_lost':
      return { ...state, isAnswerLost: true };
    case 'finished':
    case 'cancelled_after_dispatch':
    case 'failed_before_dispatch':
    case 'cancelled':
      return { ...state, kind: 'ended' };
    case 'received':
    case 'evidence':
    case 'acknowledged':
      return state;
  }
}
