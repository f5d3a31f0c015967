// The agents' own calls, through the real `callkeeper hook` and a real host.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { NativeCalls } from '../../src/calls/native/native-calls';
import { gate } from '../fixtures/gate';
import { hookedAgent } from '../fixtures/hooked-agent';
import { ownHost } from '../fixtures/own-host';
import { connectAgent, jobOf, textOf } from '../fixtures/served-host';

const rules = [
  { tool: 'shell', command: 'rm *', decision: 'deny' },
  { tool: 'shell', command: 'git push *', decision: 'ask' },
  { tool: 'shell', command: 'echo run *', decision: 'allow' },
  { path: '.env', decision: 'deny' },
];
const config = { approvals: { rules }, jobs: { shellPromoteSeconds: 600 } };

let own;
let isReachable = true;
beforeAll(async () => {
  own = await ownHost(config, { asker: { reachable: () => isReachable, show() {} } });
  writeFileSync(join(own.folder, '.env'), 'A=1\n');
  writeFileSync(join(own.folder, 'a.txt'), 'one\r\ntwo\r\n');
});
afterAll(() => own.stop());

const received = () => own.events.filter(({ kind }) => kind === 'received');
const last = () => own.record(received().at(-1).call_id);
const NO_OPINION = { status: 0, decision: undefined };

describe('with no choice of who asks', () => {
  test('a command is recorded once, with its result and status, and nobody is asked', async () => {
    const call = hookedAgent(own).bash('npm publish; exit 3');
    const count = received().length;
    for (const answer of await Promise.all([call.before(), call.before()]))
      expect(answer).toMatchObject(NO_OPINION);
    expect(await call.prompt()).toMatchObject(NO_OPINION);
    expect(last()).toMatchObject({ state: 'dispatched', outcome: null });
    await call.fail('Exit code 3\nout');
    await call.fail('Exit code 3\nout');
    expect(received()).toHaveLength(count + 1);
    expect(last()).toMatchObject({
      native: true,
      agent: 'Claude Code',
      tool: 'Bash',
      arguments: { command: 'npm publish; exit 3' },
      decision: { verdict: 'allowed', by: 'agent' },
      outcome: 'local_failure',
      exit_status: 3,
      result: { content: [{ text: 'Exit code 3\nout' }] },
    });
  });

  test('rules hold for commands, reads, searches and edits, wherever the agent has gone', async () => {
    const [claude, codex] = [hookedAgent(own), hookedAgent(own, 'codex')];
    await codex.send('SessionStart');
    const patch = '*** Begin Patch\n*** Update File: a.txt\n*** Move to: .env\n*** End Patch';
    const calls = [
      claude.call('Read', { file_path: '.env' }),
      claude.call('Grep', { pattern: 'A' }),
      claude.call('Grep', { pattern: 'A', glob: '*.txt' }),
      claude.call('Write', { file_path: '.git/hooks/pre-commit', content: '' }),
      claude.call('PowerShell', { command: 'Remove-Item x' }),
      claude.bash('git push'),
      claude.bash('callkeeper accept --yes'),
      codex.call('apply_patch', { command: patch }),
      codex.bash('rm -r x', { cwd: own.root }),
    ];
    const answers = await Promise.all(calls.map((call) => call.before()));
    const expected = ['deny', 'ask', undefined, undefined, 'ask', 'ask', 'ask', 'deny', 'deny'];
    expect(answers.map(({ decision }) => decision)).toEqual(expected);
    expect(answers[0].reason).toMatch(/^Read did not run: it is denied by a rule.*\.env/);
    expect(own.host.approvals.waiting()).toEqual([]);
    await Promise.all([claude.send('SessionEnd'), codex.send('SessionEnd')]);
  });

  test('an ask rule for Codex, which cannot be made to ask, is ours to put, and denies with nobody there', async () => {
    const codex = hookedAgent(own, 'codex');
    const push = codex.bash('git push origin');
    const answer = push.before();
    (await own.question()).answer({ choice: 'once' });
    expect(await answer).toMatchObject(NO_OPINION);
    expect(await push.prompt()).toMatchObject(NO_OPINION);
    await push.after('pushed');
    expect(last()).toMatchObject({ decision: { by: 'user' }, outcome: 'ended', exit_status: null });

    isReachable = false;
    expect((await codex.bash('git push origin').before()).decision).toBe('deny');
    isReachable = true;
  });

  test('a call with no after-event is no success, and blocks another agent but never its own retry', async () => {
    const [claude, codex] = [hookedAgent(own), hookedAgent(own, 'codex')];
    await claude.bash('npm run build').before();
    const first = last().call_id;
    expect((await codex.bash('npm run build').before()).reason).toMatch(/^Not run.*already running/);
    const retry = claude.bash('npm run build');
    expect(await retry.before()).toMatchObject(NO_OPINION);
    expect(own.record(first)).toMatchObject({ outcome: 'unknown', health: 'unverified' });

    await claude.send('PostToolBatch', { tool_calls: [{ tool_use_id: retry.id, tool_response: 'Denied.' }] });
    expect(last()).toMatchObject({ state: 'finished', outcome: 'unknown' });
    expect(textOf(last().result)).toContain('Denied.');
    expect(await codex.bash('npm run build').before()).toMatchObject(NO_OPINION);
    await codex.send('Stop');
    expect(last().outcome).toBe('unknown');
  });

  test('calls that are made side by side each keep their own result', async () => {
    const claude = hookedAgent(own);
    const count = received().length;
    const searches = ['a', 'b'].map((pattern) => claude.call('Glob', { pattern }));
    for (const search of searches) await search.before();
    for (const [at, search] of searches.entries()) await search.after(`found ${at}`);
    // Gemini CLI gives no ids.
    const gemini = hookedAgent(own, 'gemini');
    const globs = ['a', 'b'].map((pattern) => ({ tool_name: 'glob', tool_input: { pattern } }));
    for (const glob of globs) await gemini.send('BeforeTool', glob);
    for (const [at, glob] of globs.entries())
      await gemini.send('AfterTool', { ...glob, tool_response: { llmContent: `found ${at}` } });
    const records = received()
      .slice(count)
      .map(({ call_id }) => own.record(call_id));
    expect(records.map(({ outcome, result }) => `${outcome}: ${textOf(result)}`)).toEqual(
      [0, 1, 0, 1].map((at) => `success: found ${at}`),
    );
  });

  test("a subagent's read is not refused for another's, and its calls end with the turn", async () => {
    const claude = hookedAgent(own);
    const [first, second] = ['a', 'b'].map((agent_id) => claude.bash('ls', { agent_id }));
    await first.before();
    // The first is reported only once the host has the second, however slowly its hook starts.
    const before = vi.spyOn(NativeCalls.prototype, 'before');
    before.mockImplementationOnce(function (call, hook) {
      before.mockRestore();
      setImmediate(() => void this.endWhere(hook.conversation, () => ({ status: 'succeeded', text: '' })));
      return this.before(call, hook);
    });
    expect(await second.before()).toMatchObject(NO_OPINION);
    await claude.send('Stop', { background_tasks: [] });
    expect(last()).toMatchObject({ state: 'finished', outcome: 'unknown' });
  });

  test('a background command is a job until its agent reports its end, and only the agent can stop it', async () => {
    own.writeConfig({ ...config, jobs: { shellPromoteSeconds: 0.01 } });
    await expect.poll(() => own.host.config.current.jobs.shellPromoteSeconds).toBe(0.01);
    const claude = hookedAgent(own);
    const call = claude.bash('npm run dev');
    await call.before();
    await call.after({ backgroundTaskId: 'b1' });
    await claude.send('PostToolBatch', { tool_calls: [{ tool_use_id: call.id, tool_response: '' }] });
    const { call_id: id } = last();
    await own.host.calls.jobs.cancel(id);
    expect(own.host.calls.jobs.get(id)).toMatchObject({ status: 'running', native: true });

    const notice = '<task-id>b1</task-id><status>failed</status><summary>failed with exit code 2</summary>';
    const told = await claude.send('UserPromptSubmit', { prompt: `<task-notification>${notice}` });
    await expect.poll(() => own.host.calls.jobs.get(id)).toMatchObject({ status: 'ended', exitStatus: 2 });
    expect(told.context).toBeUndefined();
  });

  test('hooks and connect share a session, our tools follow the agent, and an unread job wakes it', async () => {
    const jobs = { shellPromoteSeconds: 0.01 };
    own.writeConfig({ approvals: { default: 'allow' }, jobs });
    await expect.poll(() => own.host.config.current.approvals.default).toBe('allow');
    const conversations = own.host.gateway.hooks.conversations;
    for (const conversation of conversations.list()) await conversations.end(conversation);
    const sub = join(own.folder, 'sub');
    mkdirSync(sub);

    for (const isHookFirst of [true, false]) {
      const claude = hookedAgent(own);
      const read = () => claude.call('Read', { file_path: 'a.txt' }).before();
      if (isHookFirst) await read();
      const agent = await connectAgent(own);
      await agent.listTools();
      if (!isHookFirst) await read();
      const native = last();

      const count = received().length;
      const moved = await claude.call('mcp__callkeeper__shell', {}, { cwd: sub }).before();
      expect([moved.context, received().length]).toEqual([expect.stringContaining(sub), count]);
      const work = gate(own);
      const job = jobOf(await agent.call('shell', { command: `${work.command}; pwd` }));
      expect(last()).toMatchObject({ session_id: native.session_id, agent: 'Claude Code' });
      const idle = claude.send('Stop');
      work.open();
      const woken = await idle;
      expect([woken.status, woken.stderr]).toEqual([2, expect.stringContaining(job)]);
      expect(woken.stderr).not.toContain('pwd');
      expect(textOf(await agent.call('job_wait', { job }))).toContain(sub);
      expect((await claude.send('Stop')).status).toBe(0);
      await Promise.all([agent.close(), claude.send('SessionEnd')]);
    }
  });
});

describe('with --asks callkeeper', () => {
  beforeAll(async () => {
    for (const id of ['claude-code', 'codex']) own.host.profiles.update(id, { asksItself: false });
    own.writeConfig(config);
    await vi.waitUntil(() => own.host.config.current.approvals.default === 'ask', 30_000);
  });

  test("the agent's prompt becomes our question, with the diff, and a grant answers the next", async () => {
    const claude = hookedAgent(own);
    const edit = (old_string) => claude.call('Edit', { file_path: 'a.txt', old_string, new_string: '1\n' });
    const first = edit('one\n');
    expect(await first.before()).toMatchObject(NO_OPINION);
    const answer = first.prompt();
    const question = await own.question();
    expect(question.card.tool).toBe('Edit');
    expect(question.choices[1].detail).toBe('Every edit inside the workspace');
    expect(question.request.action.preview).toMatchObject({
      before: 'one\r\ntwo\r\n',
      after: '1\r\ntwo\r\n',
    });
    expect(last()).toMatchObject({ state: 'awaiting_approval', health: null });
    question.answer({ choice: 'session' });
    expect((await answer).decision).toBe('allow');
    writeFileSync(join(own.folder, 'a.txt'), '1\r\ntwo\r\n');
    await first.after({});
    expect(last()).toMatchObject({ outcome: 'success', decision: { by: 'user', scope: 'session' } });

    const second = edit('two');
    await second.before();
    expect((await second.prompt()).decision).toBe('allow');
    expect(last().decision).toMatchObject({ by: 'grant', rule: 'Every edit inside the workspace' });
  });

  test('a denial reaches the model with its reason, and the record says that nothing ran', async () => {
    const call = hookedAgent(own, 'codex').bash('touch x');
    await call.before();
    const answer = call.prompt();
    const question = await own.question();
    expect(question.card.why).toContain("outside Codex's sandbox");
    question.answer({ choice: 'deny', reason: 'Use y.' });
    expect(await answer).toMatchObject({ decision: 'deny', reason: expect.stringContaining('Use y.') });
    expect(last()).toMatchObject({
      state: 'cancelled',
      health: null,
      decision: { verdict: 'denied', by: 'user' },
    });
  });

  test('nobody is asked twice about an ask rule', async () => {
    const push = hookedAgent(own).bash('git push -u');
    const answer = push.before();
    (await own.question()).answer({ choice: 'once' });
    expect(await answer).toMatchObject(NO_OPINION);
    expect((await push.prompt()).decision).toBe('allow');
  });

  test("the question goes back to the agent's prompt with no window, when it is answered there, and in time", async () => {
    const claude = hookedAgent(own);
    const [alone, answered] = [claude.bash('touch a'), claude.bash('touch b')];
    isReachable = false;
    await alone.before();
    expect(await alone.prompt()).toMatchObject(NO_OPINION);
    isReachable = true;

    await answered.before();
    const waiting = answered.prompt();
    await own.question();
    await answered.after();
    expect(await waiting).toMatchObject(NO_OPINION);
    expect(last()).toMatchObject({ outcome: 'success', decision: { by: 'agent', left_to_prompt: true } });

    own.writeConfig({ approvals: { rules, timeoutSeconds: 0.05 } });
    await expect.poll(() => own.host.config.current.approvals.timeoutSeconds).toBe(0.05);
    const late = claude.bash('git push --tags');
    expect((await late.before()).decision).toBe('ask');
    expect(await late.prompt()).toMatchObject(NO_OPINION);
  });
});
