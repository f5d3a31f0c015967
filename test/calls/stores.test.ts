import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { UnresolvedEffects } from '../../src/calls/reconciliation/unresolved-effects';
import { RisingProgress } from '../../src/calls/heartbeat';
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
