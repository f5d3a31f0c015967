import { chmodSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { valueIn } from '../../../src/agents/agent-file';
import { launcherPath } from '../../../src/agents/launcher-path';
import { undoSetup } from '../../../src/agents/setup/undo';
import { put, read, SAMPLES } from '../../config/home';
import { imported } from './imported';

const db = { command: 'db' };
const tree = (...folders) => folders.flatMap((folder) => readdirSync(folder, { recursive: true }).sort());

test.each([
  ['cursor', '.cursor/mcp.json', { mcpServers: { db } }],
  ['gemini', '.gemini/settings.json', { mcpServers: { db } }],
  ['codex', '.codex/config.toml', '[mcp_servers.db]\ncommand = "db"\n'],
  ['opencode', 'opencode.json', { mcp: { db: { type: 'local', command: ['db'] } } }],
])("%s's file in the workspace changes only once it is named", async (agent, name, content) => {
  const { at, setUp } = await imported({ [name]: content });
  const before = read(at(name));
  const { sharedFiles, notes } = setUp(agent, { editShared: [at('another.json')] });
  expect([read(at(name)), sharedFiles]).toEqual([before, [{ file: at(name), servers: ['db'] }]]);
  expect(notes).toContainEqual(expect.stringContaining(`${at(name)} is left as it is`));
  expect(setUp(agent, { editShared: [at(name)] }).sharedFiles).toEqual([]);
  expect(read(at(name))).not.toBe(before);
});

test("Copilot CLI's copy of a team's server is switched off in the user's own settings", async () => {
  const { at, setUp } = await imported({ '.mcp.json': { mcpServers: { db } } });
  expect(setUp('copilot').sharedFiles).toEqual([]);
  expect(valueIn(at('.github/copilot/settings.local.json'), ['disabledMcpServers'])).toEqual(['db']);
  expect(valueIn(at('.mcp.json'), ['mcpServers'])).toEqual({ db });
});

test('an agent whose server was renamed remembers that, through a second setup', async () => {
  const account = (token) => ({
    mcpServers: { github: { command: 'gh-mcp', env: { GITHUB_TOKEN: token } } },
  });
  const { setUp } = await imported({
    '~/.claude.json': account('work'),
    '~/.cursor/mcp.json': account('home'),
  });
  expect(setUp('claude-code').profile.renamedServers).toBeUndefined();
  expect(setUp('cursor').notes[0]).toContain('not offered the other helper, "github"');
  expect(setUp('cursor').profile.renamedServers).toEqual({ github: 'github-cursor' });
});

test("a project's server goes on overriding the user-wide one of its name", async () => {
  const account = (token) => ({
    mcpServers: { github: { command: 'gh-mcp', env: { GITHUB_TOKEN: token } } },
  });
  const { setUp } = await imported({ '~/.claude.json': account('home'), '.mcp.json': account('work') });
  expect(setUp('claude-code').profile.renamedServers).toEqual({ github: 'github-claude-code' });
});

test('a server with other credentials, and an entry that is not valid, stay in the agent', async () => {
  const account = (token) => ({ command: 'gh-mcp', env: { GITHUB_TOKEN: token } });
  const { at, setUp } = await imported({ '~/.claude.json': { mcpServers: { github: account('work'), db } } });
  const staying = { github: account('home'), broken: { args: 'x' } };
  put(at('~/.cursor/mcp.json'), { mcpServers: { ...staying, db } });
  expect(setUp('cursor').notes[0]).toContain(
    'github stays in Cursor, as Callkeeper runs it with other credentials',
  );
  expect(valueIn(at('~/.cursor/mcp.json'), ['mcpServers'])).toEqual({
    ...staying,
    callkeeper: expect.anything(),
  });
});

test.each([
  [
    'copilot',
    '~/.copilot/mcp-config.json',
    read(join(SAMPLES, 'mcp-add/copilot.json')),
    'mcpServers',
    undefined,
  ],
  [
    'opencode',
    '~/.config/opencode/opencode.jsonc',
    read(join(SAMPLES, 'mcp-add/opencode.jsonc')),
    'mcp',
    { enabled: false },
  ],
  [
    'zed',
    '~/.config/zed/settings.json',
    { context_servers: { notes: db } },
    'context_servers',
    { enabled: false },
  ],
  [
    'windsurf',
    '~/.codeium/windsurf/mcp_config.json',
    { mcpServers: { notes: db } },
    'mcpServers',
    { disabled: true },
  ],
])('%s gets its entry, and its own copy goes off', async (agent, name, content, section, off) => {
  const { at, setUp, paths, everything } = await imported({ [name]: content });
  const before = everything();
  setUp(agent);
  const { callkeeper, notes } = valueIn(at(name), [section]);
  expect([callkeeper.command, callkeeper.args].flat().slice(0, 2)).toEqual([
    launcherPath(paths.home),
    'connect',
  ]);
  expect(notes).toEqual(off && expect.objectContaining(off));
  expect(setUp(agent).changes).toEqual([]);
  undoSetup(agent, paths);
  expect(everything()).toEqual(before);
});

test('undo restores modes, and removes the folders that any setup made', async () => {
  const { at, setUp, paths, user, folder } = await imported({
    '~/.claude.json': {},
    '.mcp.json': { mcpServers: { db } },
  });
  chmodSync(at('~/.claude.json'), 0o664);
  const before = tree(user, folder);
  // Copilot CLI and VS Code keep their hooks in one folder.
  const agents = ['claude-code', 'copilot', 'vscode', 'opencode'];
  for (const agent of agents) setUp(agent);
  setUp('claude-code', { httpUrl: 'http://127.0.0.1:1/mcp' });
  for (const agent of agents) undoSetup(agent, paths);
  expect(statSync(at('~/.claude.json')).mode & 0o777).toBe(0o664);
  expect(tree(user, folder)).toEqual(before);
});
