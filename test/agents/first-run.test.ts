import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { installedAgents } from '../../src/agents/first-run/installed';
import { applyFirstRun, isSamePlan, missingSecrets, planFirstRun } from '../../src/agents/first-run/plan';
import { undoSetup } from '../../src/agents/setup/undo';
import { put, read } from '../config/home';
import { importer } from './import/importing';
import { filesUnder, valueOf } from './setup/imported';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const tracker = (token = TOKEN) => ({ command: 'tracker-mcp', env: { TRACKER_TOKEN: token } });
const trackerToml = (token = TOKEN) =>
  `[mcp_servers.tracker]\ncommand = "tracker-mcp"\nenv = { TRACKER_TOKEN = "${token}" }\n`;
const agentsOf = (plan) => plan.setups.map(({ agent }) => agent);
const namesOf = (plan) => plan.helpers.map(({ name }) => name);

async function machine(files) {
  const space = await importer();
  vi.stubEnv('PATH', space.at('~/bin'));
  for (const [name, content] of Object.entries(files)) put(space.at(name), content);
  return { ...space, plan: (choices?) => planFirstRun(space.context, choices) };
}

test('one plan imports and connects both agents, does what it showed, and can be undone', async () => {
  const { plan, context, at, user, launched } = await machine({
    '~/.claude.json': { mcpServers: { tracker: tracker(), notes: { command: 'notes-mcp' } } },
    '~/.codex/config.toml': trackerToml(),
  });
  const before = filesUnder(user);
  const shown = plan();
  expect(filesUnder(user)).toEqual(before);
  expect([agentsOf(shown), namesOf(shown), shown.notes]).toEqual([
    ['claude-code', 'codex'],
    ['tracker', 'notes'],
    [],
  ]);
  expect(shown.changes.map(({ diff }) => diff).join()).not.toContain(TOKEN);
  expect(isSamePlan(shown, plan())).toBe(true);

  expect((await applyFirstRun(shown, context)).size).toBe(0);
  for (const { file, after } of shown.changes) expect(read(file)).toBe(after);
  expect(Object.keys(valueOf(at('~/.claude.json')).mcpServers)).toEqual(['callkeeper']);
  expect(valueOf(at('~/.codex/config.toml')).mcp_servers.tracker.enabled).toBe(false);
  expect((await launched('tracker')).env).toEqual({ TRACKER_TOKEN: TOKEN });
  expect(plan()).toMatchObject({ setups: [], helpers: [], changes: [] });

  for (const agent of agentsOf(shown)) undoSetup(agent, context.paths);
  for (const [file, text] of Object.entries(before)) expect(read(file)).toBe(text);
});

test('two accounts of one server stay two helpers, each with its token', async () => {
  const other = `ghp_${'c3D4'.repeat(9)}`;
  const { plan, context, launched } = await machine({
    '~/.claude.json': { mcpServers: { tracker: tracker() } },
    '~/.codex/config.toml': trackerToml(other),
  });
  await applyFirstRun(plan(), context);
  expect((await launched('tracker')).env.TRACKER_TOKEN).toBe(TOKEN);
  expect((await launched('tracker-codex')).env.TRACKER_TOKEN).toBe(other);
});

test("an agent is found by its command or its folder, and never by a teammate's file", async () => {
  const { plan } = await machine({
    '~/bin/claude': '',
    '~/.codex/auth.json': {},
    '.cursor/mcp.json': { mcpServers: { theirs: { command: 'x' } } },
  });
  expect(installedAgents()).toEqual(['vscode', 'claude-code', 'codex']);
  expect([agentsOf(plan()), namesOf(plan())]).toEqual([['claude-code', 'codex'], []]);
});

test('an agent with a broken file is left out whole, with the line, and the other goes ahead', async () => {
  const { plan } = await machine({
    '~/.claude.json': { mcpServers: { notes: { command: 'notes-mcp' } } },
    '~/.claude/settings.json': '{\n"hooks": }',
    '~/.codex/config.toml': trackerToml(),
  });
  expect([agentsOf(plan()), namesOf(plan())]).toEqual([['codex'], ['tracker']]);
  expect(plan().problems).toEqual([expect.stringMatching(/^Claude Code is left out.*settings.json:2/)]);
});

test('a shared file changes only once it is agreed to, and a placeholder is to be asked for', async () => {
  const { plan, at, context } = await machine({
    '~/.codex/config.toml': '',
    '.codex/config.toml': trackerToml('<YOUR_TOKEN>'),
  });
  const shared = at('.codex/config.toml');
  const filesOf = ({ changes }) => changes.map(({ file }) => file);
  expect(plan().sharedFiles).toEqual([{ file: shared, servers: ['tracker'] }]);
  expect(filesOf(plan())).not.toContain(shared);
  expect(filesOf(plan({ editShared: [shared] }))).toContain(shared);
  expect(missingSecrets(plan(), context)).toEqual(['tracker-TRACKER_TOKEN']);
});

test('a plan is another once a server or a token changes, but not for the rest of a file', async () => {
  const state = (more, server = tracker()) => JSON.stringify({ ...more, mcpServers: { server } }, null, 2);
  const { plan, at } = await machine({ '~/.claude.json': state({ numStartups: 1 }) });
  const shown = plan();
  const isSameWith = (text) => (put(at('~/.claude.json'), text), isSamePlan(shown, plan()));
  expect(isSameWith(state({ numStartups: 2, tips: [] }))).toBe(true);
  expect(isSameWith(state({}, tracker(`ghp_${'c3D4'.repeat(9)}`)))).toBe(false);
  expect(isSameWith(state({}, { ...tracker(), command: 'other' }))).toBe(false);
});

test("an agent that is not chosen keeps its servers, and the agents' own prompts can stay", async () => {
  const { plan, context, user } = await machine({
    '~/.claude.json': { mcpServers: { notes: { command: 'notes-mcp' } } },
    '~/.codex/config.toml': trackerToml(),
  });
  expect(plan().setups.map(({ profile }) => profile.asksItself)).toEqual([false, false]);
  const chosen = plan({ agents: ['codex'], keepPrompts: true });
  expect([namesOf(chosen), chosen.setups[0].profile.asksItself]).toEqual([['tracker'], undefined]);
  await applyFirstRun(chosen, context);
  expect(existsSync(join(user, '.claude'))).toBe(false);
});

test("a portable editor's own servers are imported for every workspace, and its file is said to stay", async () => {
  const { plan, at } = await machine({ '~/data/mcp.json': { servers: { notes: { command: 'notes-mcp' } } } });
  expect(plan().setups).toEqual([]);
  expect(plan({ editorFile: at('~/data/mcp.json') })).toMatchObject({
    helpers: [{ name: 'notes', scope: 'user' }],
    setups: [{ agent: 'vscode' }],
    notes: [expect.stringContaining('is left as it is')],
  });
});
