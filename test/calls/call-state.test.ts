import fc from 'fast-check';
import { expect, test } from 'vitest';
import { initialState, isOpen, transition } from '../../src/calls/call-state';
import { isTerminal } from '../../src/records/events';

const STEPS = [
  ...['validated', 'awaiting_approval', 'authorized', 'dispatched', 'adopted', 'held', 'verifying'],
  ...['promoted', 'answer_lost', 'handed_over', 'evidence'],
  ...['finished', 'cancelled_after_dispatch', 'failed_before_dispatch', 'cancelled'],
];

/** The steps that the call accepted, and its last state. */
function walk(steps) {
  let state = initialState('make', 0);
  const taken = steps.filter((kind, at) => {
    if (state.kind === 'handed_over') return false;
    try {
      state = transition(state, { kind }, at);
      return true;
    } catch {
      return false;
    }
  });
  return { taken, state };
}

test('whatever is tried, a call is dispatched at most once, only with consent, and ends at most once', () => {
  const early = fc.constantFrom('validated', 'authorized', 'dispatched');
  const steps = fc.array(fc.oneof(early, fc.constantFrom(...STEPS)), { maxLength: 30, size: 'max' });
  fc.assert(
    fc.property(steps, (tried) => {
      const { taken, state } = walk(tried);
      const starts = taken.filter((kind) => kind === 'dispatched' || kind === 'adopted');
      expect(starts.length).toBeLessThanOrEqual(1);
      if (starts[0] === 'dispatched')
        expect(taken.slice(0, taken.indexOf('dispatched'))).toContain('authorized');
      expect(taken.filter(isTerminal).length).toBe(state.kind === 'ended' ? 1 : 0);
      expect(isOpen(state)).toBe(!taken.some((kind) => isTerminal(kind) || kind === 'handed_over'));
    }),
    { numRuns: 500 },
  );
});

test("a wait for approval is no part of a call's running time", () => {
  expect(walk(['validated', 'authorized']).state.startedAt).toBe(0);
  expect(walk(['validated', 'awaiting_approval', 'authorized']).state.startedAt).toBe(2);
});
