import { expect, test } from 'vitest';
import { tellingOf } from '../../../src/editor/pages/telling';
import { callRow } from '../../../src/editor/sidebar/call-rows';
import { jobRow } from '../../../src/editor/sidebar/job-rows';
import { summarize } from '../../../src/records/history/summary';
import { recordOf } from '../../../src/records/record';
import { callEvents } from '../../fixtures/journal';

const JOB = '2e0758f91ba2b025';
const summary = (name, args, id = 'call') => ({
  ...summarize(recordOf(callEvents(id, { received: { arguments: args } }))),
  name,
  helper: name.includes('__') ? name.split('__')[0] : null,
});

test.each([
  [{ a: 19, b: 23 }, 'a: 19, b: 23'],
  [{ entities: [{ name: 'shop', tags: ['x', 'y'] }] }, 'name: shop, x, y'],
  [{ list: ['{"a":[1,2]}'] }, '{\\"a\\":[1,2]}'],
  [{ list: ['x'.repeat(300)] }, `${'x'.repeat(190)}…`],
  [{ path: '/shop/src/app.ts' }, 'src/app.ts'],
])("a helper's arguments %j read without their syntax", (args, telling) => {
  expect(tellingOf(summary('notes__add', args), ['/shop'])).toBe(telling);
});

test('a command stays as it was written', () => {
  for (const command of ['{"a":1}', JOB]) expect(tellingOf(summary('shell', { command }), [])).toBe(command);
});

test.each([JOB, `callkeeper://jobs/${JOB}`])('the job %s goes by what it runs', (job) => {
  const wait = summary('job_wait', { job });
  expect(tellingOf(wait, [], [summary('shell', { command: 'npm test' }, JOB)])).toBe('npm test');
  expect(tellingOf(wait, [], [summary('notes__export', { to: 'x' }, JOB)])).toBe('export');
  expect(tellingOf(wait, [])).toBe('job 2e0758f9');
});

test("a row's time and duration come before an argument of any length", () => {
  const received = new Date(2030, 0, 1, 13, 22).getTime();
  const command = 'npm test -- '.repeat(10).trim();
  const times = { received, dispatched: received, ended: received + 22_000 };
  const row = callRow({ ...summary('shell', { command }), times }, [], received);
  expect(row.description).toBe(`13:22 · 22 s · ${command}`);
  expect(row.spoken).toBe(`${command} · 22 s · 13:22`);
});

test("a running job's row changes once a minute", () => {
  const rowAt = (now) =>
    jobRow({ id: JOB, label: 'npm test', agent: 'coder', startedAt: 0, status: 'running' }, now);
  expect(rowAt(59_999)).toEqual(rowAt(0));
  expect([0, 60_000, 3_725_000].map((now) => rowAt(now).description)).toEqual([
    '<1 min · coder',
    '1 min · coder',
    '1 h 2 min · coder',
  ]);
});
