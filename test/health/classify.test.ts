import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { classify, HEALTH_STATES } from '../../src/health/classify';
import { addEvidence, evidenceSchema } from '../../src/health/evidence';

const { cases } = JSON.parse(readFileSync('test/fixtures/samples/evidence/nine-states.json', 'utf8'));
const receipt = (status) => ({ receipt: { status, at: 1 } });
const health = (evidence, now?) => classify(evidence, now).health;

test('the fixture gives each state but unverified and stopped once', () => {
  const states = Object.values(cases).map((evidence) => health(evidence, evidence.now));
  expect(states).toEqual(Object.keys(cases));
  expect(states).toEqual(HEALTH_STATES.filter((state) => state !== 'unverified' && state !== 'stopped'));
});

test('each state shows what its routing needs', () => {
  expect(classify(cases.needs_auth).next).toBe(
    'Sign in to https://tracker.example/mcp with the scope tickets:write.',
  );
  expect(classify(cases.incompatible_session).reason).toMatch(/asked for 2026-07-28 .* speaks 2023-01-01/);
  expect(classify(cases.protocol_error).reason).toBe('tools/call, id 7, ended in invalid params (-32602).');
  const catalog = { ...cases.stale_catalog.catalog, failed_refreshes: 2 };
  expect(classify({ catalog }).next).toMatch(/failed too/);
});

describe('transitions', () => {
  test('a refresh clears stale_catalog', () => {
    const catalog = { ...cases.stale_catalog.catalog, changes: [{ at: 1900, refreshed: true }] };
    expect(health(addEvidence(cases.stale_catalog, { catalog }))).toBe('healthy');
  });

  test.each([
    ['passed', 'failed', 'false_success'],
    ['passed', 'passed', 'healthy'],
    ['passed', 'could_not_run', 'unverified'],
    ['failed', 'failed', 'tool_failed'],
    ['could_not_run', 'failed', 'effect_unknown'],
    ['could_not_run', 'passed', 'effect_unknown'],
  ])('a timed-out call whose effect %s and whose outcome %s is %s', (effect, outcome, expected) => {
    const evidence = addEvidence(cases.effect_unknown, {
      effect: receipt(effect),
      outcome: receipt(outcome),
    });
    expect(health(evidence)).toBe(expected);
  });

  test('with no effect verifier, a passing outcome shows the effect and a failing one shows nothing', () => {
    const lost = addEvidence(cases.effect_unknown, { effect: { verifier: { kind: 'outcome' } } });
    expect(health(addEvidence(lost, { outcome: receipt('passed') }))).toBe('healthy');
    expect(health(addEvidence(lost, { outcome: receipt('failed') }))).toBe('effect_unknown');
  });

  test('a call with no reply is working only within both clocks', () => {
    const progressed = addEvidence(cases.working, {
      request: { progress: { valid: 1, inconsistent: 0, last_at: 7_000_000 } },
    });
    expect([602_000, 602_001].map((now) => health(cases.working, now))).toEqual([
      'working',
      'effect_unknown',
    ]);
    expect([7_202_000, 7_202_001].map((now) => health(progressed, now))).toEqual([
      'working',
      'effect_unknown',
    ]);
    expect(health(addEvidence(cases.working, { request: { read_only: true } }), 602_001)).toBe('tool_failed');
  });
});

test("a model's verdict is labelled as weaker", () => {
  const judged = addEvidence(cases.healthy, { outcome: { verifier: { kind: 'judge' } } });
  expect(classify(judged).reason).toMatch(/weaker evidence/);
});

describe('removing evidence never yields healthy', () => {
  const pathsIn = (value, path = []) =>
    typeof value !== 'object' || Array.isArray(value)
      ? []
      : Object.entries(value).flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])]);

  function without(evidence, paths) {
    const copy = structuredClone(evidence);
    for (const path of paths)
      delete path.slice(0, -1).reduce((value, key) => value?.[key], copy)?.[path.at(-1)];
    return copy;
  }

  test.each([
    ['session'],
    ['catalog'],
    ['request'],
    ['effect'],
    ['outcome'],
    ['request', 'reply'],
    ['effect', 'receipt'],
    ['outcome', 'receipt'],
    ['outcome', 'verifier'],
  ])('a healthy call without %s %s is not healthy', (...path) => {
    expect(health(without(cases.healthy, [path]))).not.toBe('healthy');
  });

  test('from any evidence that is not healthy', () => {
    // Mostly good layers, so that most samples are one or two faults away from green.
    const mostly = (good, ...others) =>
      fc.oneof({ weight: 3, arbitrary: fc.constant(good) }, fc.constantFrom(...others));
    const { session, catalog, request, effect, outcome } = cases.healthy;
    const failing = (check) =>
      ['failed', 'could_not_run'].map((status) => ({ ...check, ...receipt(status) }));
    const lost = cases.effect_unknown.request;
    const evidence = fc.record({
      session: mostly(
        session,
        { ...session, authorization: 'missing' },
        { ...session, missing_capabilities: ['tools'] },
        cases.incompatible_session.session,
      ),
      catalog: mostly(catalog, cases.stale_catalog.catalog, { ...catalog, complete: false }),
      request: mostly(
        request,
        lost,
        { ...lost, read_only: true },
        cases.tool_failed.request,
        cases.protocol_error.request,
      ),
      effect: mostly(effect, { verifier: { kind: 'outcome' } }, ...failing(effect)),
      outcome: mostly(outcome, ...failing(outcome)),
    });
    const removals = evidence
      .filter((whole) => health(whole) !== 'healthy')
      .chain((whole) =>
        fc.tuple(fc.constant(whole), fc.subarray(pathsIn(whole), { minLength: 1, maxLength: 3 })),
      )
      .map(([whole, paths]) => without(whole, paths))
      .filter((rest) => evidenceSchema.safeParse(rest).success);
    fc.assert(
      fc.property(removals, (rest) => void expect(health(rest)).not.toBe('healthy')),
      { numRuns: 1000 },
    );
  });
});
