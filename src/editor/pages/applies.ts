import { isTerminal } from '../../records/events';
import { type CallSummary, needsAttention } from '../../records/history/summary';

/** Which calls each command is offered for, in menus, on pages and in its quick-pick. */
export const APPLIES = {
  attention: needsAttention,
  unresolved: ({ health, outcome }) =>
    health === 'effect_unknown' || (health === 'stale_catalog' && outcome === 'unknown'),
  edit: ({ files }) => files !== undefined,
  ended: ({ state, native, kind }) => isTerminal(state) && (!native || kind === 'command') && kind !== 'undo',
  logged: ({ job, native, state }) => job === true && !native && !isTerminal(state),
  output: ({ kind, native, state, times }) =>
    kind === 'command' && times.dispatched !== undefined && (!native || isTerminal(state)),
} satisfies Record<string, (call: CallSummary) => boolean>;
