// What the user does after an absence: answers late, runs again, reconciles and corrects.
import { spawn } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { lookUp } from '../../src/agents/known/claude-code/transcript';
import { LATE_ANSWER_MS, MissedQuestions } from '../../src/approvals/missed-questions';
import { missedStore } from '../../src/approvals/missed-store';
import { rerunOf } from '../../src/calls/rerun';
import { renderCall } from '../../src/editor/pages/call-page';
import { resultSection } from '../../src/editor/pages/contents';
import { html } from '../../src/editor/pages/html';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { hookedAgent } from '../fixtures/hooked-agent';
import { ownHost } from '../fixtures/own-host';
import { textOf } from '../fixtures/served-host';
import { scratch } from '../fixtures/workspace';

const rules = [{ tool: 'shell', command: 'touch *', decision: 'ask' }];
const config = { mcpServers: { h: scripted() }, approvals: { default: 'allow', rules } };
const DELIVERED = { delivery: { confirm: async () => true, resends: false } };

let own, missed;
beforeAll(async () => {
  own = await ownHost({ ...config, jobs: { shellPromoteSeconds: 600, callPromoteSeconds: 600 } });
  ({ missed } = own.host.approvals);
  mkdirSync(join(own.folder, 'pkg'));
});
afterAll(() => own.stop());

const exists = (name) => existsSync(join(own.folder, name));
const lastRecord = () => own.record(own.events.findLast(({ kind }) => kind === 'received').call_id);

/** Lets the question of a call run out of time. Resolves with its id and the call's answer. */
async function miss(calling) {
  const question = await own.question();
  const clock = vi.spyOn(Date, 'now').mockReturnValue(question.expiresAt);
  question.answer({ choice: 'once' });
  clock.mockRestore();
  return { id: question.id, answer: await calling };
}

async function isAsked(calling) {
  (await own.question()).answer({ choice: 'deny' });
  await calling;
  return true;
}

function newAgent(folder = own.folder) {
  const agent = own.agent();
  Object.assign(agent.session, { folder, agent: agent.session.id });
  return { ...agent, call: (name, args, more?) => agent.call(name, args, { ...DELIVERED, ...more }) };
}

/** Cancels a call once it has acted, so that its reply is lost. */
async function loseReply(agent, work) {
  const cancel = new AbortController();
  const reply = agent.call('h__append', work.append, { signal: cancel.signal });
  await expect.poll(work.runs).toBe(1);
  cancel.abort();
  const { callId } = await reply;
  work.open();
  return callId;
}

test("a late approval runs nothing, is told once, and lets only its own agent's very call through, once", async () => {
  const [agent, other] = [newAgent(), newAgent()];
  const touch = (by = agent, name = 'late') => by.call('shell', { command: `touch ${name}` });
  await miss(touch());
  const { id, answer } = await miss(touch());
  expect(answer.text).toMatch(/expired.*told if they allow it/);
  expect(missed.list()).toMatchObject([{ id, card: { target: 'touch late' } }]);

  expect(missed.answer(id, 'once')).toBe(true);
  expect(new MissedQuestions({ paths: own.paths }).get(id).answer.choice).toBe('once');
  expect((await agent.call('h__echo', { text: 'x' })).text).toMatch(/has now allowed.*"touch late"/);
  expect((await agent.call('h__echo', { text: 'x' })).text).toBe('x');
  expect(await isAsked(touch(other))).toBe(true);
  expect(await isAsked(touch(agent, 'late also'))).toBe(true);
  expect(exists('late')).toBe(false);

  const retry = await touch();
  expect(retry.record().decision).toMatchObject({
    by: 'user',
    scope: 'once',
    reason: expect.stringContaining(id),
  });
  expect([exists('late'), missed.list()]).toEqual([true, []]);
  expect(own.record(id).notes[0].text).toMatch(/allowed its retry/);
  expect(await isAsked(touch())).toBe(true);
});

test('a late approval covers only the edit that was shown, and a late denial is told with its reason', async () => {
  const agent = newAgent();
  const path = join(own.folder, '.vscode', 'tasks.json');
  mkdirSync(join(own.folder, '.vscode'), { recursive: true });
  writeFileSync(path, 'one\n');
  const edit = () =>
    agent.call('text_editor', { command: 'str_replace', path, old_text: 'one', new_text: 'two' });
  const { id } = await miss(edit());
  expect(missed.get(id).preview).toMatchObject({ before: 'one\n', after: 'two\n' });
  missed.answer(id, 'once');
  writeFileSync(path, 'one\nmore\n');
  missed.answer((await miss(edit())).id, 'deny', 'Leave the tasks alone');
  expect((await agent.call('h__echo', { text: 'x' })).text).toMatch(/has now denied.*Leave the tasks alone/);
  expect(missed.list()).toEqual([]);
});

test('a late approval lapses after an hour, and never beats a deny rule', async () => {
  const agent = newAgent();
  const touch = () => agent.call('shell', { command: 'touch lapsed' });
  const { id } = await miss(touch());
  missed.answer(id, 'once');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(missed.get(id).answer.at + LATE_ANSWER_MS);
  const later = missed.get(id);
  clock.mockRestore();
  expect(later).toBeUndefined();

  await own.host.config.edit('user', ['approvals', 'rules', -1], {
    tool: 'shell',
    command: 'touch lapsed',
    decision: 'deny',
  });
  expect([(await touch()).record().decision.by, exists('lapsed')]).toEqual(['rule', false]);
});

test("a native call's missed question is allowed afterwards, which wakes its agent", async () => {
  own.host.profiles.update('claude-code', { asksItself: false });
  const claude = hookedAgent(own);
  const waiting = () => own.host.gateway.hooks.conversations.list()[0].stored.waiting?.after;
  const { id, answer } = await miss(claude.call('Bash', { command: 'touch n', description: 'a' }).before());
  expect([answer.decision, waiting()]).toEqual(['ask', 'prompt']);
  const idle = claude.send('Stop');
  await expect.poll(waiting).toBe('turn');
  missed.answer(id, 'once');
  expect(await idle).toMatchObject({ status: 2, stderr: expect.stringMatching(/allowed.*"touch n"/) });

  const retry = claude.call('Bash', { command: 'touch n', description: 'reworded' });
  expect((await retry.before()).decision).toBeUndefined();
  expect((await retry.prompt()).decision).toBe('allow');
  await retry.after();

  const answeredThere = claude.bash('touch n');
  await miss(answeredThere.before());
  await answeredThere.after();
  expect([missed.list(), waiting()]).toEqual([[], undefined]);
  await claude.send('SessionEnd');
});

test.each([
  ['claude-code', 'Bash', { command: 'touch by-rule' }],
  ['claude-code', 'Write', { file_path: 'planned', content: '' }, { permission_mode: 'plan' }],
  ['claude-code', 'Write', { file_path: '.vscode/callkeeper.json', content: '{}' }],
  ['codex', 'Bash', { command: 'touch by-rule' }],
  ['codex', 'Bash', { command: 'mkdir out' }],
])("a late approval lets %s's retry of %s %j through once", async (name, tool, input, more?) => {
  own.host.profiles.update(name, { asksItself: false });
  const agent = hookedAgent(own, name);
  const { hooks } = own.host.gateway;
  // A hook that is slow to start would pass for the command that was asked about.
  const looking = vi.spyOn(hooks.conversations, 'findAnsweredPrompts').mockResolvedValue();
  onTestFinished(() => looking.mockRestore());
  /** As an agent does it: it asks only about a call that its first hook has not refused. */
  async function attempt(call = agent.call(tool, input, more)) {
    const first = await call.before();
    return first.decision === 'deny' ? first : call.prompt();
  }
  const { id, answer } = await miss(attempt());
  const isAtPrompt = () => hooks.isAtPrompt(missed.get(id).session.id, id);
  missed.answer(id, 'once');
  expect(isAtPrompt()).toBe(answer.decision === undefined);
  // The user says no at that prompt, and the agent goes on to another.
  expect((await agent.bash('pwd').after()).context).toMatch(/has now allowed/);
  await agent.send('Stop');
  const other = await miss(agent.bash('touch other').prompt());
  expect(isAtPrompt()).toBe(false);
  missed.forget(other.id);

  const retry = agent.call(tool, input, more);
  expect((await attempt(retry)).decision).toBe('allow');
  await retry.after();
  expect(await isAsked(attempt())).toBe(true);
  await agent.send('SessionEnd');
});

test("a command that starts in the background from its agent's own prompt is no longer missed", async () => {
  own.host.profiles.update('claude-code', { asksItself: false });
  const claude = hookedAgent(own);
  const call = claude.call('Bash', { command: 'touch slowly', run_in_background: true });
  const { id } = await miss(call.before());
  await call.after({ stdout: '', stderr: '', backgroundTaskId: 'b1' });
  expect(missed.get(id)).toBeUndefined();
  await claude.send('SessionEnd');
});

test("Run Again runs in the call's own folder, and answers its agent's retry", async () => {
  const agent = newAgent(join(own.folder, 'pkg'));
  const remove = () => agent.call('shell', { command: 'rm notes.txt && echo removed' });
  const failed = await remove();
  for (const name of ['notes.txt', 'pkg/notes.txt']) writeFileSync(join(own.folder, name), '');
  await own.host.runAgain(rerunOf(failed.record()));
  expect([exists('notes.txt'), exists('pkg/notes.txt')]).toEqual([true, false]);
  expect((await remove()).text).toMatch(/^Not run again. The user ran this call for you.*removed/s);
  expect((await remove()).text).toMatch(/No such file/);

  const view = await agent.call('view', { path: '.' });
  expect(rerunOf(view.record()).workdir).toBe(join(own.folder, 'pkg'));
});

test("Run Again of a native command answers its agent's native retry, and other native calls cannot be run", async () => {
  const codex = hookedAgent(own, 'codex');
  await codex.send('SessionStart');
  const build = () => codex.bash('mkdir built && pwd', { cwd: join(own.folder, 'pkg') });
  const first = build();
  await first.before();
  await first.after('refused');
  await own.host.runAgain(rerunOf(lastRecord()));
  expect(exists('pkg/built')).toBe(true);
  expect((await build().before()).reason).toMatch(/The user ran this call for you.*pkg/s);

  await codex
    .call('apply_patch', { command: '*** Begin Patch\n*** Add File: a\n+a\n*** End Patch' })
    .before();
  expect(() => rerunOf(lastRecord())).toThrow(/Only Codex can run/);
  await codex.send('SessionEnd');
});

test.each([
  [undefined, /may have happened/],
  [true, /did happen/],
])('Run Again uses up no block (reconciled as %s)', async (happened, warning) => {
  const [agent, work] = [newAgent(), gate(own)];
  const callId = await loseReply(agent, work);
  if (happened) own.host.unresolved.decide(callId, true);
  const again = own.host.runAgain(rerunOf(own.record(callId)));
  const question = await own.question();
  expect(question.card.warning).toMatch(warning);
  question.answer({ choice: 'once' });
  expect(textOf((await again).result)).toBe('appended');

  expect((await agent.call('h__append', work.append)).text).toMatch(/The user ran this call.*appended/s);
  const next = agent.call('h__append', work.append);
  if (!happened) await isAsked(next);
  expect([(await next).text, work.runs()]).toEqual([expect.stringMatching(warning), 2]);
});

test('reconciling settles the retries that wait, also from another process or just before an answer', async () => {
  const [agent, did, didNot, raced] = [newAgent(), gate(own), gate(own), gate(own)];
  const happened = await loseReply(agent, did);
  const retries = [agent, newAgent()].map((each) => each.call('h__append', did.append));
  await expect.poll(() => own.host.approvals.waiting().length).toBe(2);
  await own.cli(['reconcile', happened, '--happened']);
  for (const retry of retries) expect((await retry).text).toMatch(/did happen/);

  const absent = await loseReply(agent, didNot);
  const released = agent.call('h__append', didNot.append);
  await own.question();
  own.host.unresolved.decide(absent, false);
  expect((await released).text).toBe('appended');

  const last = await loseReply(agent, raced);
  const allowed = agent.call('h__append', raced.append);
  const question = await own.question();
  own.host.unresolved.decide(last, true);
  question.answer({ choice: 'once' });
  expect((await allowed).text).toMatch(/did happen/);
  expect([did.runs(), didNot.runs(), raced.runs()]).toEqual([1, 2, 1]);
});

test('allowing one retry does not release another that waits', async () => {
  const [agent, work] = [newAgent(), gate(own)];
  await loseReply(agent, work);
  const retries = [agent, newAgent()].map((each) => each.call('h__append', work.append));
  await expect.poll(() => own.host.approvals.waiting().length).toBe(2);
  (await own.question()).answer({ choice: 'once' });
  await retries[0];
  await isAsked(retries[1]);
  expect([(await retries[1]).record().decision.verdict, work.runs()]).toEqual(['denied', 2]);
});

test('a mistaken reconcile is corrected, or taken back', async () => {
  const [agent, work] = [newAgent(), gate(own)];
  const callId = await loseReply(agent, work);
  own.host.unresolved.decide(callId, false);
  own.host.unresolved.reopen(own.record(callId));
  expect(own.record(callId).health).toBe('effect_unknown');
  expect(await isAsked(agent.call('h__append', work.append))).toBe(true);

  own.host.unresolved.decide(callId, false);
  expect((await own.cli(['reconcile', callId, '--happened'])).stdout).toMatch(/told that it happened/);
  expect([(await agent.call('h__append', work.append)).text, work.runs()]).toEqual([
    expect.stringMatching(/did happen/),
    1,
  ]);
});

test('version 1 of a missed question opens', () => {
  const workspace = scratch();
  onTestFinished(workspace.remove);
  cpSync('test/fixtures/formats/sealed', workspace.root, { recursive: true });
  expect(missedStore({ home: workspace.root, state: workspace.root }).get('0a1b2c3d4e5f6071')).toMatchObject({
    card: { target: 'git push' },
    answer: { choice: 'once' },
  });
});

test('an agent that runs the command it asked about is no longer at its prompt', async () => {
  own.host.profiles.update('claude-code', { asksItself: false });
  const { conversations } = own.host.gateway.hooks;
  const program = () => spawn(process.execPath, ['-e', 'process.stdin.resume()']);
  const server = program();
  const call = hookedAgent(own).bash('touch release');
  const { id } = await miss(call.before());
  const isMissed = () => missed.list().some((question) => question.id === id);
  await call.prompt();
  const waitingAfterAMinute = async () => {
    await conversations.findAnsweredPrompts(Date.now() + 60_000);
    return conversations.list().at(-1).stored.waiting?.after;
  };
  expect([await waitingAfterAMinute(), isMissed()]).toEqual(['prompt', true]);
  // A process's start is known only to a clock tick.
  await sleep(30);
  const command = program();
  expect([await waitingAfterAMinute(), isMissed()]).toEqual([undefined, false]);
  for (const child of [server, command]) child.stdin.end();
  await call.after();
});

const DECLINED = { toolDenialByPerson: true, toolDenialBeforeRun: true };
const INSTEAD =
  "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the user said:\nWait";

test.each([
  ['stays silent', DECLINED, 'Denied'],
  ['hears from the user', DECLINED, 'Denied'],
  ['goes on', {}, 'Denied'],
  ['stays silent', { toolCallEnded: 'stopped_during_run' }, 'Stopped'],
])(
  "a call that the user ends at Claude Code's own prompt is over, if the agent then %s: %j",
  async (next, ending, word) => {
    own.host.profiles.update('claude-code', { asksItself: false });
    const { conversations } = own.host.gateway.hooks;
    const transcript_path = join(own.root, 'transcript.jsonl');
    const claude = hookedAgent(own);
    const call = claude.bash('touch declined', { transcript_path });
    const decline = (tool_use_id, how) => {
      const message = { role: 'user', content: [{ type: 'tool_result', is_error: true, tool_use_id }] };
      appendFileSync(transcript_path, `${JSON.stringify({ type: 'user', message, ...how })}\n`);
    };
    const { id } = await miss(call.before());
    const lookAfterAMinute = () => conversations.findAnsweredPrompts(Date.now() + 60_000);

    decline('another-call', { ...ending, mentions: call.id });
    decline(call.id, { toolDenialByPerson: true });
    decline(call.id, { toolDenialBeforeRun: true });
    expect(lookUp(transcript_path, call.id)).toBeUndefined();

    decline(call.id, ending);
    if (next === 'stays silent') await lookAfterAMinute();
    else if (next === 'hears from the user') await claude.send('UserPromptSubmit', { prompt: 'No' });
    else
      await claude.send('PostToolBatch', { tool_calls: [{ tool_use_id: call.id, tool_response: INSTEAD }] });
    await expect.poll(() => [own.record(id).outcome, missed.get(id)]).toEqual(['cancelled', undefined]);
    const page = html`${renderCall(own.record(id), [], 0).sections}`.source;
    expect(page).toContain(`${word}</span>`);
    expect(page.includes('with the wait at its prompt')).toBe(word === 'Stopped');
    expect(conversations.isAtPrompt(own.record(id).session_id)).toBe(false);
    await claude.send('SessionEnd');
  },
);

test("a helper's result is on its page without our note for the model, and a look-alike is not hidden", async () => {
  const pageOf = async (text) => {
    await own.host.runTool('h__echo', { text });
    return html`${resultSection(lastRecord())}`.source;
  };
  const long = await pageOf('word '.repeat(30_000));
  expect(textOf(lastRecord().result)).toContain('call read_output');
  expect(long).toMatch(/too long for the agent[^]*word word/);
  expect(long).not.toContain('read_output');
  expect(await pageOf('[Callkeeper cut this result: no]')).toContain('cut this result: no');
});
