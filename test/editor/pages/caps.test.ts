import { expect, test } from 'vitest';
import { html } from '../../../src/editor/pages/html';
import { renderSession } from '../../../src/editor/pages/session-page';
import { fitting } from '../../../src/editor/attention/attention-rows';
import { longer, pageOf, sessionRow } from '../../../src/editor/sidebar/call-rows';
import { describeStderr } from '../../../src/editor/sidebar/helper-rows';
import { jobRows } from '../../../src/editor/sidebar/job-rows';
import { sessionOf } from '../../../src/records/history/sessions';
import { summarize } from '../../../src/records/history/summary';
import { recordOf } from '../../../src/records/record';
import { callEvents } from '../../fixtures/journal';

const many = (length, make) => Array.from({ length }, (_, n) => make(n));
const received = { name: 'shell', helper: null, arguments: { command: 'true' } };
const call = summarize(recordOf(callEvents('call', { at: 0, received })));
const rows = (length) => many(length, (n) => ({ key: `${n}`, label: `row ${n}` }));

test.each([
  [50, 50, 50, 'row 49'],
  [51, 50, 51, 'Show more'],
  [951, 950, 951, 'Show more'],
  [1000, 1000, 1000, 'row 999'],
  [1001, 1000, 1001, 'Filter to find older calls'],
])('%i calls in a list of %i make %i rows, the last "%s"', (found, length, shown, last) => {
  const page = pageOf(rows(found), { id: '', name: 'all', length });
  expect([page.length, page.at(-1).label]).toEqual([shown, last]);
});

test('a list grows to 1,000 rows and no further', () => {
  expect([50, 950, 1000].map(longer)).toEqual([100, 1000, 1000]);
});

test('a selected row outstays its place, in its own list only', () => {
  const keysIn = (name) =>
    pageOf(rows(3), { id: '', name, length: 1 }, { key: '2', list: 'all' }).map(({ key }) => key);
  expect(keysIn('all')).toEqual(['0', '2', 'more ']);
  expect(keysIn('filtered')).toEqual(['0', 'more ']);
});

test.each([
  [200, undefined],
  [201, 'Older calls need attention too'],
])('of %i calls that need attention, 200 are listed', (length, label) => {
  const { calls, caveat } = fitting(many(length, () => call));
  expect([calls.length, caveat?.label]).toEqual([200, label]);
});

test.each([20, 21])('of %i ended jobs, the latest 20 follow those that run', (length) => {
  const job = (id, status) => ({ id, status, label: 'npm test', agent: 'coder', startedAt: 0 });
  const jobs = [job('open', 'running'), ...many(length, (n) => job(n, 'ended'))];
  expect(jobRows(jobs, [], 0).map(({ id }) => id)).toEqual(['open', ...many(20, (n) => length - 1 - n)]);
});

test.each([
  [200, 200, []],
  [201, 201, ['200 of 201 calls', '200 of 201 commands']],
  [2000, 2000, ['200 of 2,000 calls', '200 of 2,000 commands']],
  [2001, 2000, ['2,000 of 2,001 calls', '200 of 2,001 calls', '200 of 2,001 commands']],
])('the page of a session with %i calls, %i of them read, says what it leaves out', (all, read, notes) => {
  const { sections } = renderSession(
    sessionOf(call, all),
    many(read, () => call),
    [],
    0,
  );
  const { source } = html`${sections}`;
  expect([...source.matchAll(/The latest (.*?)\./g)].map(([, words]) => words)).toEqual(notes);
  expect(source.match(/data-command="openRecord"/g)).toHaveLength(200 + 200);
});

test("a session's page does not claim that its files are all that changed", () => {
  const { sections } = renderSession(
    sessionOf({ ...call, files: ['/a'] }),
    [{ ...call, untracked: true }],
    [],
    0,
  );
  expect(html`${sections}`.source).toContain('The changes of 1 call were not tracked');
});

test.each([
  [8, '/7'],
  [9, '/7\n  and 1 other'],
])("a session's tooltip names 8 of %i files", (length, ending) => {
  const { tooltip } = sessionRow(sessionOf({ ...call, files: many(length, (n) => `/${n}`) }), [], 0);
  expect(tooltip.slice(-ending.length)).toBe(ending);
});

test.each([12, 13])("a helper's tooltip has the last 12 of %i lines of stderr", (length) => {
  const lines = many(length, (n) => `line ${n}`);
  expect(describeStderr(`${lines.join('\n')}\n`).match(/line \d+/g)).toEqual(lines.slice(-12));
});
