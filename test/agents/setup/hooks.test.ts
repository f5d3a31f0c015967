import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { HookActivity } from '../../../src/agents/hooks/activity';
import { AGENT_IDS } from '../../../src/agents/known';
import { installLauncher } from '../../../src/agents/launcher';
import { posixCommand } from '../../../src/agents/setup/hook-command';
import { hookStatuses } from '../../../src/agents/setup/hook-status';
import { hasHooks } from '../../../src/agents/setup/hooks';
import { undoSetup } from '../../../src/agents/setup/undo';
import { editJsonc } from '../../../src/config/jsonc-edit';
import { home, put, read } from '../../config/home';
import { imported, valueOf } from './imported';

const group = (command) => ({ matcher: 'Bash', hooks: [{ type: 'command', command }] });
const edit = (file, path, value) => put(file, editJsonc(read(file), path, value));

test.each(AGENT_IDS.filter(hasHooks))("%s's hooks are installed once, and come out again", async (agent) => {
  const { setUp, everything, paths } = await imported({});
  const { profile } = setUp(agent);
  expect(profile.hookFiles.map(read).join()).toMatch(new RegExp(`hook[ ",]+${agent}`));
  expect(setUp(agent)).toMatchObject({ changes: [], profile });

  setUp(agent, { hooks: false });
  expect(Object.values(everything()).join()).not.toMatch(/hook[ "]/);
  expect(hookStatuses(paths.home)).toEqual([]);
  setUp(agent);
  undoSetup(agent, paths);
  expect(everything()).toEqual({});
});

test("Claude Code's other hooks stay, whether they came before or after ours", async () => {
  const { at, setUp, paths } = await imported({
    '~/.claude/settings.json': { hooks: { PreToolUse: [group('first')] } },
  });
  const file = at('~/.claude/settings.json');
  setUp('claude-code');
  const command = expect.stringMatching(/callkeeper'? hook claude-code$/);
  const { PreToolUse, Stop } = valueOf(file).hooks;
  expect(PreToolUse).toEqual([
    group('first'),
    { hooks: [{ type: 'command', command, timeout: expect.any(Number) }] },
  ]);
  expect(Stop.flatMap(({ hooks }) => hooks)).toContainEqual(expect.objectContaining({ asyncRewake: true }));

  edit(file, ['hooks', 'PreToolUse', 1, 'hooks', 0, 'timeout'], 5);
  edit(file, ['hooks', 'PreToolUse', -1], group('last'));
  edit(file, ['hooks', 'PostToolUse', 0, 'hooks', -1], { command: 'beside' });
  undoSetup('claude-code', paths);
  expect(valueOf(file).hooks).toEqual({
    PreToolUse: [group('first'), group('last')],
    PostToolUse: [{ hooks: [{ command: 'beside' }] }],
  });
});

test("Codex's hooks keep their definition and their position, which its trust depends on", async () => {
  const { at, setUp, paths } = await imported({});
  const file = at('~/.codex/hooks.json');
  expect(setUp('codex').notes).toContainEqual(expect.stringContaining('/hooks'));
  const [ours] = valueOf(file).hooks.PreToolUse;
  expect(ours.hooks[0].command).toBe(
    `/bin/sh -c '[ -x "$0" ] && . "$0"; cat >/dev/null 2>&1; exit 0' ${paths.home}/bin/callkeeper hook codex`,
  );
  edit(file, ['hooks', 'PreToolUse', 0, 'hooks', 0, 'timeout'], 5);
  edit(file, ['hooks', 'PreToolUse', -1], group('later'));
  setUp('codex');
  expect(valueOf(file).hooks.PreToolUse).toEqual([ours, group('later')]);
  undoSetup('codex', paths);
  expect(valueOf(file).hooks).toEqual({ PreToolUse: [{ hooks: [] }, group('later')] });
});

test('hooks in a shape that the agent would not read are not overwritten', async () => {
  const { setUp } = await imported({ '~/.claude/settings.json': { hooks: { PreToolUse: group('mine') } } });
  expect(() => setUp('claude-code')).toThrow('must have a list for each event');
  expect(setUp('claude-code', { hooks: false }).changes).toHaveLength(1);
});

test('doctor tells hooks that have never fired from those that work, and from those that are gone', async () => {
  const { at, setUp, paths, cli } = await imported({});
  setUp('codex');
  expect((await cli(['doctor'])).stdout).toMatch(/Codex's hooks: installed, but have never fired\n.*\/hooks/);
  const states = () => hookStatuses(paths.home).map(({ state }) => state);
  new HookActivity(paths.home).fired('codex');
  setUp('codex');
  expect(states()).toEqual(['working']);
  rmSync(at('~/.codex/hooks.json'));
  expect(states()).toEqual(['missing']);
  setUp('codex');
  expect(states()).toEqual(['never_fired']);
});

test.each([
  ['claude-code', '~/.claude/settings.json', { disableAllHooks: true }],
  ['gemini', '~/.gemini/settings.json', { hooksConfig: { enabled: false } }],
  ['codex', '~/.codex/config.toml', '[features]\nhooks = false\n'],
])('hooks that %s has switched off are not shown as working', async (agent, file, settings) => {
  const { at, setUp, paths } = await imported({ [file]: settings });
  expect(setUp(agent).notes.join()).toContain('runs no hooks');
  new HookActivity(paths.home).fired(agent);
  expect(hookStatuses(paths.home)).toMatchObject([
    { state: 'switched_off', fix: expect.stringContaining(at(file)) },
  ]);
});

test('a hook passes on its payload and status, and after an uninstall does nothing, quietly', async () => {
  const { root } = home();
  const script = 'console.log(process.argv.slice(2).join(), fs.readFileSync(0).length); process.exitCode = 2';
  const cli = put(join(root, 'dist', 'cli.js'), `const fs = require('fs'); ${script}`);
  const target = { home: join(root, "Zoë's $state"), node: process.execPath, dist: dirname(cli) };
  const launcher = await installLauncher(target);
  const command = posixCommand({ launcher, args: ['hook', 'gemini'], event: '', timeoutSeconds: 1 });
  const run = (PATH = '/bin') => {
    const input = PATH === '/bin' ? 'x'.repeat(1e6) : undefined;
    const { status, stdout, stderr, error } = spawnSync('/bin/sh', ['-c', command], { input, env: { PATH } });
    return [status, `${stdout}${stderr}`, error];
  };
  const quiet = [0, '', undefined];
  expect(run()).toEqual([2, 'hook,gemini 1000000\n', undefined]);
  await installLauncher({ ...target, node: join(root, 'gone') });
  expect(run(root)).toEqual(quiet);
  await installLauncher({ ...target, dist: root });
  expect(run()).toEqual(quiet);
  rmSync(launcher);
  expect(run()).toEqual(quiet);
});
