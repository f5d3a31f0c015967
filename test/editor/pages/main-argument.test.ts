import { expect, test } from 'vitest';
import { mainArgumentOf } from '../../../src/editor/pages/main-argument';
import { askedRow } from '../../../src/editor/attention/attention-rows';
import { callRow } from '../../../src/editor/sidebar/call-rows';
import { jobRow } from '../../../src/editor/sidebar/job-rows';
import { summarize } from '../../../src/records/history/summary';
import { recordOf } from '../../../src/records/record';
import { callEvents } from '../../fixtures/journal';

const JOB = '2e0758f91ba2b025';
const helperOf = (name) => (name.includes('__') ? name.split('__')[0] : null);
const summary = (name, args, id = 'call') =>
  summarize(recordOf(callEvents(id, { received: { arguments: args, name, helper: helperOf(name) } })));

test.each([
  [{ a: 19, b: 23 }, 'a: 19, b: 23'],
  [{ entities: [{ name: 'shop', tags: ['x', 'y'] }] }, 'name: shop, x, y'],
  [{ list: ['{"a":[1,2]}'] }, '{\\"a\\":[1,2]}'],
  [{ list: ['x'.repeat(300)] }, `${'x'.repeat(190)}…`],
  [{ path: '/shop/src/app.ts' }, 'src/app.ts'],
  [{ path: '/shop' }, '.'],
  [{ paths: ['/shop/a.ts', '/shopping/b.ts'] }, 'a.ts, /shopping/b.ts'],
  [{ path: '/shop', pattern: '**/*.ts' }, '**/*.ts'],
  [{ path: '/shop/src', query: 'retries' }, 'retries'],
])("a helper's arguments %j read without their syntax", (args, mainArgument) => {
  expect(mainArgumentOf(summary('notes__add', args), ['/shop'])).toBe(mainArgument);
});

test('a command stays as it was written', () => {
  for (const command of ['{"a":1}', JOB])
    expect(mainArgumentOf(summary('shell', { command }), [])).toBe(command);
});

test.each([JOB, `callkeeper://jobs/${JOB}`])('the job %s goes by what it runs', (job) => {
  const wait = summary('job_wait', { job });
  expect(mainArgumentOf(wait, [], [summary('shell', { command: 'npm test' }, JOB)])).toBe('npm test');
  expect(mainArgumentOf(wait, [], [summary('notes__export', { to: 'x' }, JOB)])).toBe('export');
  expect(mainArgumentOf(wait, [])).toBe('job 2e0758f9');
});

test.each([
  ['shell', 'x'.repeat(24), 'x'.repeat(24)],
  ['shell', 'x'.repeat(25), `${'x'.repeat(23)}…`],
  ['shell', 'scripts/deploy.sh', 'scripts/deploy.sh'],
  ['notes__read', 'src/checkout/totals/cart.ts', 'cart.ts'],
  ['view', 'src\\cart.ts', 'cart.ts'],
  ...[
    '/etc/app.conf',
    '~/.ssh/id.pub',
    '../other/a.ts',
    'https://a.example/b.html',
    '**/*.ts',
    'fix/login',
  ].map((whole) => ['notes__read', whole, whole]),
])('the row of %s %s begins with %s, and is read out whole', (name, text, glance) => {
  const received = new Date(2030, 0, 1, 13, 22).getTime();
  const times = { received, dispatched: received, ended: received + 22_000 };
  const row = callRow({ ...summary(name, { text }), times }, [], received);
  const lead = { shell: '', view: 'Read ', notes__read: 'read · ' }[name];
  expect(`${row.label} · ${row.description}`).toBe(`${lead}${glance} · 22 s · 13:22`);
  expect(`${row.spokenLabel} · ${row.spoken}`).toBe(`${lead}${text} · 22 s · 13:22`);
});

test("a question's row keeps the name of every argument", () => {
  const card = { agent: 'coder', tool: 'tidy', target: '{"delete":["a"],"keep":["b"]}' };
  const row = askedRow({ id: 'call', card, expiresAt: 0, closed: {}, request: {} }, ['/shop'], 0);
  expect(row.description).toBe(`${card.target} · coder`);
  expect(row.tooltip).toContain(card.target);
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
