import { expect, test } from 'vitest';
import { causeOf, commandOutputOf } from '../../../src/editor/pages/command-output';
import { REFUSAL_STYLES } from '../../../src/editor/pages/status-style';
import { callRow } from '../../../src/editor/sidebar/call-rows';
import { foldRows } from '../../../src/editor/sidebar/folding';
import { jobRows } from '../../../src/editor/sidebar/job-rows';
import { UNREPORTED } from '../../../src/records/events';
import { compileFilter } from '../../../src/records/history/filter';
import { summarize } from '../../../src/records/history/summary';
import { recordOf } from '../../../src/records/record';
import { callEvents } from '../../fixtures/journal';

/** With `instead`, it ends so in place of being dispatched. */
function record(received, { target = '', instead = undefined, id = 'call', ...ending } = {}) {
  const events = callEvents(id, { received: { helper: null, ...received }, ending });
  events[1].target = target;
  return recordOf(instead ? [...events.slice(0, 2), { call_id: id, at: 0, ...instead }] : events);
}
const ours = (name, args, more?) => record({ name, arguments: args }, more);
const native = (name, native_kind, target, more?, args = {}) =>
  record({ name, native: true, native_kind, arguments: args }, { target, ...more });
const replied = (kind) => ({ evidence: { request: { reply: { kind } } } });
const refused = (verdict) => ({ instead: { kind: 'cancelled', decision: { verdict, by: 'user' } } });
const files = (change, ...names) => ({ files: names.map((name) => ({ path: `/shop/${name}`, change })) });
const tests = { verdict: 'failed', passed: 1, failed: 3, skipped: 0 };

/** A command whose question expired and went on to its agent's own prompt. */
const unanswered = (more) => ({
  ...native('Bash', 'command', 'rm x', { outcome: 'unknown', error: UNREPORTED, ...replied('unreported') }),
  decision: { verdict: 'allowed', by: 'agent', left_to_prompt: true },
  approval_expires_at: 0,
  ...more,
});

test.each([
  ['Missed: rm x', unanswered({})],
  ['rm x · end not reported', unanswered(files('deleted', 'x'))],
  [
    'rm x · left to its prompt',
    unanswered({ state: 'dispatched', health: 'working', outcome: null, error: null }),
  ],
  ['Edited cart.js', native('Edit', 'edit', '/shop/src/cart.js', files('edited', 'src/cart.js'))],
  [
    'Edited a.js, b.js',
    native('apply_patch', 'edit', 'src/a.js, /shop/b.js', files('edited', 'src/a.js', 'b.js')),
  ],
  [
    'Edit cart.js · end not reported',
    native('Edit', 'edit', 'cart.js', { outcome: 'unknown', ...replied('unreported') }),
  ],
  ['Edit cart.js · failed', ours('text_editor', { path: 'cart.js' }, replied('tool_error'))],
  ['Deleted cart.js', ours('text_editor', { path: 'cart.js' }, files('deleted', 'cart.js'))],
  ['Searched for total', native('Grep', 'search', '.', {}, { pattern: 'total', path: '.' })],
  ['Searched for total', ours('view', { path: '.', content: 'total' })],
  ['npm test · 3 failed', native('Bash', 'command', 'npm test', { tests, ...replied('tool_error') })],
  ['make · exit 2', ours('shell', { command: 'make' }, { exit_status: 2, ...replied('tool_error') })],
  [
    'make · stopped',
    ours('shell', { command: 'make' }, { kind: 'cancelled_after_dispatch', ...replied('stopped') }),
  ],
  ['make', ours('shell', { command: 'make' }, files('created', 'a.o', 'b.o'))],
  ['Denied: Edit .env', native('Write', 'edit', '/shop/.env', refused('denied'))],
  ['Expired: git push', ours('shell', { command: 'git push' }, refused('expired'))],
  ['Dismissed: git push', ours('shell', { command: 'git push' }, refused('dismissed'))],
  ['Withdrawn: git push', ours('shell', { command: 'git push' }, refused('withdrawn'))],
  [
    'Blocked: vim',
    ours('shell', { command: 'vim' }, { instead: { kind: 'failed_before_dispatch', guard: 'editor' } }),
  ],
  ['add', record({ name: 'sums__add', helper: 'sums', arguments: { a: 19, b: 23 } })],
])('a row reads %j, and the filter finds it by its words', (label, called) => {
  const call = summarize(called);
  const row = callRow({ ...call, times: { received: 0 } }, ['/shop'], 0);
  expect(row.label).toBe(label);
  const text = [label, ...row.description.split(' · ').slice(0, -1), row.style.words].join(' ');
  const finds = (words) => compileFilter({ text: words })(call)(call.call_id, call.mainArgument, 0);
  expect([finds(text), finds(`${text} elsewhere`)]).toEqual([true, false]);
});

test('each refusal has an icon of its own', () => {
  const icons = Object.values(REFUSAL_STYLES).map(({ icon }) => icon);
  expect(new Set(icons).size).toBe(icons.length);
});

test('waits fold under their job, also when it is too old to be listed', () => {
  const [near, far, unknown] = ['a', 'b', 'c'].map((digit) => digit.repeat(16));
  const wait = (id, job) => summarize(ours('job_wait', { job }, { id }));
  const job = (id) => summarize(ours('shell', { command: 'make' }, { id }));
  const calls = [wait('1', far), wait('2', near), wait('3', unknown), wait('4', far), job(near)];
  const rowOf = (call) => callRow(call, [], 0);
  const rows = foldRows(calls.map(rowOf), calls, [rowOf(job(far))]);
  expect(rows.map(({ key, children }) => [key, children?.rows().map((row) => row.key)])).toEqual([
    [far, ['1', '4']],
    ['3', undefined],
    [near, ['2']],
  ]);
});

test('ended jobs are ordered by their end', () => {
  const job = (id, startedAt, endedAt) => ({ id, label: id, status: 'ended', startedAt, endedAt });
  const rows = jobRows([job('long', 0, 9), job('short', 1, 2), job('later', 3, 4)], [], 10);
  expect(rows.map(({ id }) => id)).toEqual(['long', 'later', 'short']);
});

test("a command's page has its output and its cause, and none of the notes for the model", () => {
  const error = 'The command was cancelled. Ended by signal SIGTERM. To page through it, call read_output.';
  const blocks = ["Callkeeper's check failed.", `${error}\none\ntwo`].map((text) => ({ type: 'text', text }));
  for (const content of [blocks, blocks.toReversed()]) {
    const call = ours('shell', { command: 'make' }, { error, result: { content } });
    expect([commandOutputOf(call), causeOf(call)]).toEqual([
      'one\ntwo',
      'The command was cancelled. Ended by signal SIGTERM.',
    ]);
  }
});
