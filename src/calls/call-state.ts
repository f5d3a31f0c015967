import type { CallFact } from '../records/events';

/** Where a call is in the pipeline. Only `transition` makes a new one. */
export interface CallState {
  /** After `handed_over`, the next host goes on with it, under the same id. */
  readonly kind:
    'received' | 'validated' | 'awaiting_approval' | 'authorized' | 'dispatched' | 'ended' | 'handed_over';
  /** The command or tool: short, on one line, with secrets masked. */
  readonly label: string;
  /** Where its age as a job counts from. A wait for approval is no part of a run. */
  readonly startedAt: number;
  readonly isJob: boolean;
  /** Its agent has had no answer, and can no longer be sent one. */
  readonly isAnswerLost: boolean;
  /** Of a dispatched call: its work has reached the warden, and would outlive this host. */
  readonly isHeld?: boolean;
}

/** What can happen to a call: the journal's events, and five steps that are not recorded. */
export type CallStep =
  | Pick<CallFact, 'kind'>
  | { readonly kind: 'labelled'; readonly label: string }
  | { readonly kind: 'held' | 'prompted' | 'answer_lost' | 'handed_over' };

type StateKind = CallState['kind'];

const UNDISPATCHED: StateKind[] = ['received', 'validated', 'awaiting_approval', 'authorized'];
const OPEN: StateKind[] = [...UNDISPATCHED, 'dispatched'];

/** The states in which each step may happen, and what it changes. */
const STEPS: Record<CallStep['kind'], { from: StateKind[]; sets?: Partial<CallState> }> = {
  received: { from: ['received'] },
  labelled: { from: ['received'] },
  validated: { from: ['received'], sets: { kind: 'validated' } },
  awaiting_approval: { from: ['validated', 'awaiting_approval'], sets: { kind: 'awaiting_approval' } },
  authorized: { from: ['validated', 'awaiting_approval'], sets: { kind: 'authorized' } },
  dispatched: { from: ['authorized'], sets: { kind: 'dispatched', isHeld: false } },
  adopted: { from: ['received'], sets: { kind: 'dispatched', isHeld: true, isJob: true } },
  held: { from: ['dispatched'], sets: { isHeld: true } },
  // An agent asks about its own call only after the hook that dispatches it.
  prompted: { from: ['dispatched'], sets: { kind: 'validated', isHeld: false } },
  // Verifiers run in the host, so a call would not outlive it while they do.
  verifying: { from: ['dispatched'], sets: { isHeld: false } },
  promoted: { from: OPEN, sets: { isJob: true } },
  answer_lost: { from: OPEN, sets: { isAnswerLost: true } },
  handed_over: { from: OPEN, sets: { kind: 'handed_over' } },
  finished: { from: ['dispatched'], sets: { kind: 'ended' } },
  cancelled_after_dispatch: { from: ['dispatched'], sets: { kind: 'ended' } },
  // The attempt may be on record although the call never left, as when the disk has filled up.
  failed_before_dispatch: { from: OPEN, sets: { kind: 'ended' } },
  cancelled: { from: UNDISPATCHED, sets: { kind: 'ended' } },
  evidence: { from: ['ended'] },
  acknowledged: { from: ['ended'] },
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
  const { from, sets } = STEPS[step.kind];
  if (!from.includes(state.kind))
    throw new Error(`A call that is ${state.kind} cannot take the step "${step.kind}".`);
  if (step.kind === 'labelled') return { ...state, label: step.label };
  if (step.kind === 'authorized' && state.kind === 'awaiting_approval')
    return { ...state, ...sets, startedAt: now };
  return sets ? Object.assign({}, state, sets) : state;
}
