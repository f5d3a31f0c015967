import fc from 'fast-check';
import { cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { UndeliveredResults } from '../../src/calls/reconciliation/undelivered-results';
import { UnresolvedEffects } from '../../src/calls/reconciliation/unresolved-effects';
import { RisingProgress } from '../../src/calls/foreground';
import { expiredJobs, JobStore } from '../../src/calls/jobs/job-store';
import { openJournal } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

const paths = { home: 'test/fixtures/formats', state: 'test/fixtures/formats' };
const ID = '0a1b2c3d4e5f6071';

test('version 1 of the doubts opens', async () => {
  expect(new UnresolvedEffects(paths, openJournal(paths)).all()).toEqual([
    { key: 'Zk3v9QpX', callId: ID, sentAt: 1767225600000, effect: 'unknown' },
  ]);
});

test('version 1 of the baselines opens', () => {
  expect(new UnresolvedEffects(paths, openJournal(paths)).baselines.get(ID)).toEqual({
    c0ffee: { state: 'passing', matches: 1, stamp: '12:34:56:78' },
  });
});

test('each lost call of an operation blocks it, and only evidence of its effect moves it', async () => {
  const workspace = scratch();
  onTestFinished(workspace.remove);
  const unresolved = new UnresolvedEffects(workspace.paths, openJournal(workspace.paths));
  const effects = () =>
    unresolved.about({ key: 'k', wholeKey: 'k' }).map(({ callId, effect }) => [callId, effect]);
  unresolved.keep({ key: 'k', callId: 'a', sentAt: 1, effect: 'happened' });
  unresolved.keep({ key: 'k', callId: 'b', sentAt: 2, effect: 'unknown' });
  unresolved.update('k', 'a', { catalog: { complete: true }, effect: { verifier: { kind: 'file' } } });
  expect(effects()).toEqual([
    ['a', 'happened'],
    ['b', 'unknown'],
  ]);
  unresolved.update('k', 'b', { request: { reply: { kind: 'tool_error' } } });
  expect(effects()).toEqual([['a', 'happened']]);
});

test('version 1 of jobs and their results opens', () => {
  const store = new JobStore(paths);
  const [ended, running] = store.all();
  expect(ended).toMatchObject({
    unread: true,
    job: { id: ID, label: 'npm test', outcome: 'success', exitStatus: 0 },
  });
  expect(running.handover.plan).toEqual({
    outcome: { command: ['./app', '--version'] },
    expect: { path: '/project/app', staleStamp: 'absent' },
  });
  expect(store.result(ID).result.content[0].text).toBe('Exit status 0.\n42 passed');
});

test('version 1 of a claim becomes a stored job', () => {
  const workspace = scratch();
  onTestFinished(workspace.remove);
  const claims = join(workspace.paths.state, 'claims');
  cpSync('test/fixtures/formats/claims', claims, { recursive: true });
  const store = new JobStore(workspace.paths);
  // It stays for as long as no job can be stored.
  const inTheWay = join(workspace.paths.state, 'job-states');
  writeFileSync(inTheWay, '');
  store.migrateClaims();
  rmSync(inTheWay);
  store.migrateClaims();
  expect(store.all()).toMatchObject([{ job: { label: 'make', sessionId: 's1' }, unread: false }]);
  expect(existsSync(claims)).toBe(false);
});

test('version 1 of an undelivered result opens', () => {
  expect(new UndeliveredResults(paths).read(ID)).toMatchObject({ callId: ID, operation: 'Zk3v9QpX' });
});

test("a lost result answers one retry: its own session's, or for an hour that of the session after it", () => {
  const workspace = scratch();
  onTestFinished(workspace.remove);
  const connected = new Set(['own']);
  const results = new UndeliveredResults(workspace.paths, undefined, (id) => connected.has(id));
  const keep = (id, isLost, age = 0) => {
    const ending = { endedAt: Date.now() - age, outcome: 'success', result: { content: [] } };
    results.keep(id, { callId: id, operation: id, sessionId: 'own', sentAt: 0, ...ending }, isLost);
  };
  const retry = (operation, session) => results.takeForRetry(operation, session, 'retry')?.callId;
  keep('travelling', false);
  keep('lost', true);
  expect([retry('travelling', 'own'), retry('lost', 'other')]).toEqual([undefined, undefined]);
  expect([retry('lost', 'own'), retry('lost', 'own')]).toEqual(['lost', undefined]);

  connected.clear();
  keep('recent', true, 3_500_000);
  keep('old', true, 3_700_000);
  expect([retry('recent', 'next'), retry('old', 'next'), retry('old', 'own')]).toEqual([
    'recent',
    undefined,
    'old',
  ]);
});

test('ended jobs go by count, size and age, oldest first', () => {
  const day = 86_400_000;
  const jobs = (count, bytes) =>
    Array.from({ length: count }, (_, at) => ({ id: `${at}`, endedAt: at, bytes }));
  const limits = { logDays: 1, totalLogBytes: 1000 };
  expect([200, 201].map((count) => expiredJobs(jobs(count, 1), limits, 300))).toEqual([[], ['0']]);
  expect([500, 501, 5000].map((bytes) => expiredJobs(jobs(2, bytes), limits, 300))).toEqual([
    [],
    ['0'],
    ['0'],
  ]);
  expect([day, day + 1].map((now) => expiredJobs(jobs(2, 1), limits, now))).toEqual([[], ['0']]);
});

test('progress only rises, however heartbeats and reports interleave', () => {
  const step = fc.option(fc.double({ min: -1e15, max: 1e15, noNaN: true }));
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const rising = new RisingProgress();
      const sent = steps.map(
        (progress) => (progress === null ? rising.beat('') : rising.pass({ progress })).progress,
      );
      expect(sent.every((value, index) => index === 0 || value > sent[index - 1])).toBe(true);
    }),
  );
});
