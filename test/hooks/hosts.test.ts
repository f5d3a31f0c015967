// Hooks while the host is absent, changes or hangs.
import { spawn } from 'node:child_process';
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, expect, test } from 'vitest';
import { HookActivity } from '../../src/agents/hooks/activity';
import { NativeCalls } from '../../src/calls/native/native-calls';
import { runningConversation } from '../../src/gateway/hooks/conversation-file';
import { Conversations } from '../../src/gateway/hooks/conversations';
import { hookedAgent } from '../fixtures/hooked-agent';
import { hostOf, killHost } from '../fixtures/hosts';
import { CLI, scratch } from '../fixtures/workspace';

const rules = [
  { command: 'rm *', decision: 'deny' },
  { command: 'git push *', decision: 'ask' },
];

let workspace;
afterEach(() => workspace.remove());

test('a hook starts a host, and a command keeps its one record across the death of that host', async () => {
  workspace = scratch({ approvals: { rules } });
  const claude = hookedAgent(workspace);
  const [build, read] = [claude.bash('make'), claude.call('Read', { file_path: 'x' })];
  await build.before();
  expect(new HookActivity(workspace.home).lastFired('claude-code')).toBeDefined();
  await killHost(workspace);
  await build.after({ stdout: 'built' });
  await read.after({ file: { content: 'text' } });

  const [first, second, ...more] = await workspace.records();
  expect(first).toMatchObject({ tool: 'Bash', outcome: 'success', exit_status: 0 });
  expect(second).toMatchObject({
    tool: 'Read',
    native: true,
    session_id: first.session_id,
    outcome: 'success',
  });
  expect(more).toEqual([]);

  await claude.send('SessionEnd');
  await expect.poll(() => readdirSync(join(workspace.home, 'sockets'))).toEqual([]);
});

test('with a suspended host the rules still hold, and other calls go on', async () => {
  workspace = scratch({ approvals: { rules } });
  const [claude, codex] = [hookedAgent(workspace), hookedAgent(workspace, 'codex')];
  await codex.send('SessionStart');
  const { pid } = (await hostOf(workspace)).process;
  process.kill(pid, 'SIGSTOP');
  const calls = [claude.bash('rm x'), claude.bash('git push'), codex.bash('git push'), claude.bash('make')];
  const answers = await Promise.all(calls.map((call) => call.before())).finally(() =>
    process.kill(pid, 'SIGCONT'),
  );
  expect(answers.map(({ decision }) => decision)).toEqual(['deny', 'ask', 'deny', undefined]);
  await Promise.all([claude.send('SessionEnd'), codex.send('SessionEnd')]);
  const denied = (await workspace.records()).filter(({ decision }) => decision?.verdict === 'denied');
  expect(denied.map(({ agent, target, decision }) => [agent, target, decision.by]).toSorted()).toEqual([
    ['Claude Code', 'rm x', 'rule'],
    ['Codex', 'git push', 'host'],
  ]);
});

test('a deny rule in a config that has never been valid does not fail open', async () => {
  workspace = scratch();
  const file = join(workspace.home, 'config.json');
  const claude = hookedAgent(workspace);
  writeFileSync(file, '{ "approvals": { "rules": [{ "command": "rm *" "decision": "deny" }] } }');
  expect(await claude.bash('rm x').before()).toMatchObject({
    decision: 'ask',
    reason: expect.stringContaining(file),
  });
  writeFileSync(file, '{ "mcpServers": { oops');
  await expect.poll(async () => (await claude.bash('rm y').before()).decision).toBeUndefined();
  await claude.send('SessionEnd');
});

test('what is no event gets a clear error, and a tool that is passed over starts nothing', async () => {
  workspace = scratch();
  const garbled = await workspace.cli(['hook', 'claude-code'], { input: 'nonsense' });
  expect([garbled.status, garbled.stderr]).toEqual([1, expect.stringContaining('JSON object')]);
  expect((await workspace.cli(['hook', 'nobody'])).stderr).toContain('No hooks are known');
  expect(await hookedAgent(workspace).call('TodoWrite', {}).before()).toMatchObject({
    status: 0,
    stderr: '',
  });
  expect(readdirSync(workspace.home)).toEqual([]);
});

test('stored conversations and hook activity of format 1 open', () => {
  workspace = scratch();
  cpSync(join(import.meta.dirname, '../fixtures/formats/hooks/home'), workspace.home, { recursive: true });
  expect(new HookActivity(workspace.home).lastFired('codex')).toBe(1798533773529);
  const paths = { ...workspace.paths, folders: ['/project'] };
  const conversations = new Conversations({ paths, connected: () => [], onChange() {} });
  conversations.recover();
  expect(conversations.list()).toMatchObject([{ session: { agent: 'Codex', folder: '/project/sub' } }]);
  conversations.close();
  // Its agent's process is not known, so a hook looks for its workspace afresh.
  expect(runningConversation(workspace.home, 'sample')).toBeUndefined();
});

test('a stored native command of format 1 is adopted', async () => {
  workspace = scratch();
  const { home } = workspace;
  cpSync(join(import.meta.dirname, '../fixtures/formats/sealed'), home, { recursive: true });
  const nativeCalls = new NativeCalls({ home, state: home }, {});
  expect(await nativeCalls.adopter.durable.adopt(() => true)).toMatchObject([
    { callId: '0a1b2c3d4e5f6071', label: 'make', folder: '/project', startedAt: 1798533773529 },
  ]);
  expect(nativeCalls.conversations()).toEqual(new Set(['sample']));
});

test('an event that comes in pieces is read whole, also from a pipe that does not block', async () => {
  workspace = scratch({ approvals: { rules } });
  // Node makes the pipe non-blocking when `process.stdin` is first used.
  const preload = join(workspace.root, 'non-blocking.cjs');
  writeFileSync(preload, 'process.stdin;');
  const { folder: cwd, env } = workspace;
  const child = spawn(process.execPath, ['--require', preload, CLI, 'hook', 'claude-code'], { cwd, env });
  const tool_input = { description: 'é'.repeat(200_000), command: 'rm x' };
  const event = Buffer.from(
    JSON.stringify({ cwd, hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input }),
  );
  // More than a pipe holds, so the hook has begun to read when this is written.
  await new Promise((written) => child.stdin.write(event.subarray(0, -21), written));
  child.stdin.end(event.subarray(-21));
  expect(await text(child.stdout)).toContain('"deny"');
});
