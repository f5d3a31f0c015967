import { expect, test } from 'vitest';
import { summarize } from '../../src/records/history/summary';
import { recordOf } from '../../src/records/record';
import { callEvents, LOST } from '../fixtures/journal';

const events = callEvents('c', { at: 0 }).map((event, index) => ({ ...event, at: index * 10 }));
const later = (fact) => ({ call_id: 'c', at: 99, ...fact });

test('a call moves through its states, and has health only from dispatch', () => {
  const steps = events.map((_, index) => recordOf(events.slice(0, index + 1)));
  expect(steps.map(({ state, health, outcome }) => [state, health, outcome])).toEqual([
    ['received', null, null],
    ['validated', null, null],
    ['authorized', null, null],
    ['dispatched', 'working', null],
    ['finished', 'unverified', 'success'],
  ]);
  expect(steps[4]).toMatchObject({
    times: { received: 0, validated: 10, authorized: 20, dispatched: 30, ended: 40 },
    duration_ms: 40,
    exit_status: null,
    decision: { verdict: 'allowed', target: 'target of c' },
  });
});

test('the reducer leaves the events that it is given as they were', () => {
  const given = [...events, later({ kind: 'evidence', evidence: LOST, note: 'n' })];
  const copy = structuredClone(given);
  recordOf(given);
  expect(given).toEqual(copy);
});

test('a second terminal event changes nothing', () => {
  const record = recordOf(events);
  expect(recordOf([...events, later({ kind: 'finished', outcome: 'unknown', evidence: LOST })])).toEqual(
    record,
  );
});

test('a refusal has no health unless it has evidence, even with its attempt on record', () => {
  const refusal = later({ kind: 'failed_before_dispatch', error: 'full' });
  const refused = recordOf([...events.slice(0, 4), refusal]);
  expect(refused).toMatchObject({
    state: 'failed_before_dispatch',
    health: null,
    outcome: null,
    error: 'full',
  });
  expect(refused.times.dispatched).toBeUndefined();
  const evidence = { session: { authorization: 'missing' } };
  expect(recordOf([events[0], { ...refusal, evidence }]).health).toBe('needs_auth');
});

test('later evidence moves health and not state, and a new state needs attention again', () => {
  const lost = [
    ...callEvents('c', { ending: { outcome: 'unknown', evidence: LOST } }),
    later({ kind: 'acknowledged' }),
  ];
  expect(recordOf(lost)).toMatchObject({ health: 'effect_unknown', acknowledged: true });
  const check = (status) => ({ verifier: { kind: 'file' }, receipt: { status, at: 99 } });
  const evidence = { effect: check('passed'), outcome: check('failed') };
  expect(recordOf([...lost, later({ kind: 'evidence', evidence, note: 'Checked.' })])).toMatchObject({
    state: 'finished',
    outcome: 'unknown',
    health: 'false_success',
    acknowledged: false,
    notes: [{ at: 99, text: 'Checked.' }],
  });
});

test.each([
  [{ expect: 'out', command: 'npm\n  test' }, 'npm test'],
  [{ command: 'create', path: 'a.txt' }, 'a.txt'],
  [{ count: 2, message: 'hello' }, 'hello'],
  [{ a: 1, b: 2 }, '{"a":1,"b":2}'],
  [{}, ''],
  [{ text: 'x'.repeat(201) }, `${'x'.repeat(200)}…`],
])('the telling argument of %j', (args, mainArgument) => {
  expect(summarize(recordOf(callEvents('c', { received: { arguments: args } }))).mainArgument).toBe(
    mainArgument,
  );
});
