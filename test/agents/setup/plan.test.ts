import { existsSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { editJsonc } from '../../../src/config/jsonc-edit';
import { launcherPath } from '../../../src/agents/launcher-path';
import { applySetup, planChoices } from '../../../src/agents/setup/plan';
import { put, read, sample } from '../../config/home';
import { undoSetup } from '../../../src/agents/setup/undo';
import { filesUnder, imported, valueOf } from './imported';

const commented = (name) => `\uFEFF// mine\n${sample(name)}`.replaceAll('\n', '\r\n');
const off = (value) => expect.objectContaining(value);

test.each([
  [
    'claude-code',
    '~/.claude.json',
    commented('.mcp.json'),
    (v) => Object.keys(v.mcpServers),
    ['live', 'callkeeper'],
  ],
  [
    'claude-desktop',
    'app:Claude/claude_desktop_config.json',
    commented('claude_desktop_config.json'),
    (v) => [Object.keys(v.mcpServers), v.globalShortcut],
    [['callkeeper'], 'Ctrl+Space'],
  ],
  [
    'cursor',
    '~/.cursor/mcp.json',
    commented('.cursor/mcp.json'),
    (v) => Object.keys(v.mcpServers),
    ['callkeeper'],
  ],
  [
    'cline',
    '~/.cline/data/settings/cline_mcp_settings.json',
    commented('cline_mcp_settings.json'),
    (v) => v.mcpServers,
    off({ slow: off({ disabled: true }), new: off({ disabled: true }) }),
  ],
  [
    'gemini',
    '~/.gemini/settings.json',
    commented('.gemini/settings.json'),
    (v) => v.mcp.excluded,
    ['events', 'tools', 'stream'],
  ],
  [
    'codex',
    '~/.codex/config.toml',
    sample('config.toml'),
    (v) => [v.mcp_servers.docs.enabled, v.model],
    [false, 'some-model'],
  ],
])('%s is pointed here, runs nothing twice, and is restored', async (agent, name, text, pick, expected) => {
  const { at, setUp, everything, paths, profiles, folder } = await imported({ [name]: text });
  const before = everything();
  const { profile, changes } = setUp(agent);
  const value = valueOf(at(name));

  expect((value.mcpServers ?? value.mcp_servers).callkeeper).toMatchObject({
    command: launcherPath(paths.home),
    args: expect.arrayContaining(['connect']),
    env: { CALLKEEPER_TOKEN: profile.token },
  });
  expect(pick(value)).toEqual(expected);
  expect(read(at(name)).match(/(\/\/|#) .*/g)).toEqual(text.match(/(\/\/|#) .*/g));
  expect(statSync(at(name)).mode & 0o777).toBe(0o600);
  const hasNoTools = agent === 'claude-desktop';
  expect(profiles.byToken(profile.token).builtins).toEqual({
    shell: hasNoTools,
    jobs: true,
    files: hasNoTools,
  });
  expect(JSON.stringify([changes.map(({ diff }) => diff), filesUnder(folder)])).not.toMatch(
    /ck_|sample-\w+-value/,
  );

  expect(setUp(agent).changes).toEqual([]);
  undoSetup(agent, paths);
  expect(everything()).toEqual(before);
  expect(profiles.byToken(profile.token)).toBeUndefined();
});

test("VS Code's chat only loses its copies, and keeps what was not imported", async () => {
  const { at, setUp, profiles } = await imported({ '.vscode/mcp.json': sample('mcp.json') });
  const { notes } = setUp('vscode', { asksItself: true, editShared: [at('.vscode/mcp.json')] });
  expect(Object.keys(valueOf(at('.vscode/mcp.json')).servers)).toEqual(['python']);
  expect(notes[0]).toMatch(/^python stays in VS Code/);
  expect(profiles.get('vscode-chat').asksItself).toBe(true);
});

test("a team's .mcp.json is left alone, and files that setup made are removed again", async () => {
  const { at, setUp, everything, paths } = await imported({ '.mcp.json': sample('.mcp.json') });
  const before = everything();
  setUp('claude-code');
  expect(everything()).toMatchObject(before);
  expect(valueOf(at('.claude/settings.local.json'))).toEqual({ disabledMcpjsonServers: ['api', 'lint'] });
  undoSetup('claude-code', paths);
  expect(everything()).toEqual(before);
  expect(() => undoSetup('claude-code', paths)).toThrow('nothing to undo');
});

test('a server stays on unless Callkeeper runs the same one wherever the agent did', async () => {
  const { at, setUp, config } = await imported({});
  const mcpServers = {
    local: { command: 'a' },
    differs: { command: 'b', args: ['1'] },
    off: { command: 'c' },
  };
  put(at('~/.cursor/mcp.json'), { mcpServers });
  await config.edit('workspace', ['mcpServers', 'local'], mcpServers.local);
  await config.edit('user', ['mcpServers'], {
    differs: { command: 'b' },
    off: { command: 'c', disabled: true },
  });
  setUp('cursor');
  expect(valueOf(at('~/.cursor/mcp.json')).mcpServers).toMatchObject(mcpServers);
});

test('exactly one of the two asks, whichever is chosen last', async () => {
  const { at, setUp } = await imported({
    '~/.claude/settings.json': { permissions: { allow: ['Read'] } },
    '~/.cursor/permissions.json': { mcpAllowlist: [] },
  });
  const quieted = (asksItself) => {
    for (const agent of ['claude-code', 'gemini', 'codex', 'cursor'])
      expect(setUp(agent, { asksItself }).profile.asksItself).toBe(asksItself);
    return [
      valueOf(at('~/.claude/settings.json')).permissions.allow,
      valueOf(at('~/.gemini/settings.json')).mcpServers.callkeeper.trust,
      valueOf(at('~/.codex/config.toml')).mcp_servers.callkeeper.default_tools_approval_mode,
      valueOf(at('~/.cursor/permissions.json')).mcpAllowlist,
    ];
  };
  expect(quieted(undefined)).toEqual([['Read'], undefined, undefined, []]);
  expect(quieted(false)).toEqual([['Read', 'mcp__callkeeper'], true, 'approve', ['callkeeper:*']]);
  expect(quieted(true)).toEqual([['Read'], undefined, undefined, []]);
});

test('handing the questions back to an agent takes its allowance away, and leaves its connection', async () => {
  const { at, setUp, paths, everything } = await imported({});
  const [before, httpUrl] = [everything(), 'http://127.0.0.1:1/mcp'];
  setUp('gemini', { asksItself: false, httpUrl });
  applySetup(planChoices('gemini', paths, { asksItself: true }), paths);
  const { callkeeper } = valueOf(at('~/.gemini/settings.json')).mcpServers;
  expect(callkeeper).toEqual({ httpUrl, headers: expect.anything() });
  undoSetup('gemini', paths);
  expect(everything()).toEqual(before);
});

test('where no file can stop an agent from asking, setup names the step', async () => {
  const { at, setUp } = await imported({});
  expect(setUp('cline', { asksItself: false }).notes.at(-1)).toContain('"Use MCP servers"');
  expect(setUp('cursor', { asksItself: false }).notes.at(-1)).toContain(
    'add callkeeper:* to the MCP allowlist',
  );
  expect(existsSync(at('~/.cursor/permissions.json'))).toBe(false);
});

test("a second setup keeps what was added to Callkeeper's entry, and the user's own approvals", async () => {
  const { at, setUp, everything } = await imported({
    '~/.claude/settings.json': { permissions: { allow: ['mcp__callkeeper'] } },
  });
  setUp('codex');
  setUp('claude-code');
  const [codex, claude] = [at('~/.codex/config.toml'), at('~/.claude.json')];
  put(codex, `${read(codex)}\n[mcp_servers.callkeeper.tools.shell]\napproval_mode = "approve"\n`);
  put(claude, editJsonc(read(claude), ['mcpServers', 'callkeeper', 'env', 'LANG'], 'C'));
  const before = everything();
  setUp('codex');
  setUp('claude-code');
  expect(everything()).toEqual(before);
  expect(valueOf(at('~/.claude/settings.json')).permissions.allow).toEqual(['mcp__callkeeper']);
  setUp('codex', { asksItself: false });
  expect(valueOf(codex).mcp_servers.callkeeper.tools).toEqual({ shell: { approval_mode: 'approve' } });
});

test('a server is not moved if one of its rules could not hold here', async () => {
  const guard = { matcher: 'mcp__mail__.*', hooks: [{ type: 'command', command: 'guard' }] };
  const { setUp, at } = await imported({
    '.mcp.json': { mcpServers: { db: { command: 'db' }, mail: { command: 'mail' } } },
    '.claude/settings.json': { permissions: { deny: ['mcp__db__drop'] }, hooks: { PreToolUse: [guard] } },
    '~/.gemini/settings.json': { mcpServers: { web: { command: 'web' }, docs: { command: 'docs' } } },
    '~/.gemini/policies/a.toml': '[[rule]]\nmcpName = "web"\nargsPattern = "(?!safe)"\ndecision = "deny"',
  });
  expect(setUp('claude-code').notes[0]).toMatch(/^mail stays in Claude Code, as .* the hook for mcp__mail/);
  expect(valueOf(at('.claude/settings.local.json'))).toEqual({ disabledMcpjsonServers: ['db'] });
  setUp('gemini');
  expect(valueOf(at('~/.gemini/settings.json')).mcp.excluded).toEqual(['docs']);
});

test('undo keeps what has changed since', async () => {
  const mcpServers = { a: { command: 'a' } };
  const { at, setUp, paths } = await imported({ '~/.claude.json': { starts: 1, mcpServers } });
  const file = at('~/.claude.json');
  setUp('claude-code');
  put(file, editJsonc(read(file), ['starts'], 2));
  setUp('claude-code', { httpUrl: 'http://127.0.0.1:1/mcp' });
  put(file, editJsonc(read(file), ['mcpServers', 'b'], { command: 'b' }));
  undoSetup('claude-code', paths);
  expect(valueOf(file)).toEqual({ starts: 2, mcpServers: { ...mcpServers, b: { command: 'b' } } });
});

test("HTTP is written in each agent's own terms", async () => {
  const { setUp } = await imported({});
  const url = 'http://127.0.0.1:1/mcp';
  const headers = { Authorization: expect.stringMatching(/^Bearer ck_/) };
  const entries = ['claude-code', 'cursor', 'cline', 'gemini', 'codex'].map((agent) => {
    const value = valueOf(setUp(agent, { httpUrl: url }).changes[0].file);
    return (value.mcpServers ?? value.mcp_servers).callkeeper;
  });
  expect(entries).toEqual([
    { type: 'http', url, headers },
    { url, headers },
    { type: 'streamableHttp', url, headers },
    { httpUrl: url, headers },
    { url, http_headers: headers },
  ]);
  expect(() => setUp('claude-desktop', { httpUrl: url })).toThrow('without HTTP');
});

test('a broken file, or one that a symlink puts in the workspace, changes nothing', async () => {
  const { at, setUp, profiles } = await imported({});
  put(at('~/.codex/config.toml'), '\n[open');
  expect(() => setUp('codex')).toThrow(`${at('~/.codex/config.toml')}:2:`);
  mkdirSync(at('dotfiles'));
  symlinkSync(at('dotfiles'), at('~/.cursor'));
  expect(() => setUp('cursor')).toThrow('no token may be written');
  expect([existsSync(at('dotfiles/mcp.json')), profiles.list()]).toEqual([false, []]);
});
