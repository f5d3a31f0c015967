import { expect, test } from 'vitest';
import { hostingOf } from '../../../src/agents/import/hosting';
import { applyImport, planImport } from '../../../src/agents/import/plan';
import { parseSnippet } from '../../../src/agents/import/snippet';
import { readSource } from '../../../src/agents/import/source';
import { Secrets } from '../../../src/secrets/secrets';
import { put, read } from '../../config/home';
import { importer } from './importing';

const github = (more) => ({ mcpServers: { github: { command: 'gh-mcp', ...more } } });
const withToken = (token) => github({ env: { GITHUB_TOKEN: token } });

function hosting(file, context) {
  const source = readSource(file, context.paths.folders);
  return hostingOf(source, source.entries[0], context);
}

test.each([
  ['a token', withToken('work'), withToken('home')],
  ['a token in an argument', github({ args: ['--token', 'work'] }), github({ args: ['--token', 'home'] })],
  ['having a token', withToken('work'), github({})],
  ['a profile', github({ env: { AWS_PROFILE: 'work' } }), github({})],
  ['an env file', github({ envFile: 'work.env' }), github({ envFile: 'home.env' })],
  ['a withheld tool', github({}), github({ disabledTools: ['merge'] })],
])('servers that differ in %s are two servers', async (_, first, second) => {
  const { run, at, context } = await importer();
  await run('~/.claude.json', first);
  const file = put(at('~/.cursor/mcp.json'), second);
  expect(hosting(file, context).kind).toBe('stays');
  expect((await run('~/.cursor/mcp.json')).helpers.map(({ name }) => name)).toEqual(['github-cursor']);
  expect(hosting(file, context)).toEqual({ kind: 'hosted', helper: 'github-cursor' });
  expect(hosting(at('~/.claude.json'), context)).toEqual({ kind: 'hosted', helper: 'github' });
  expect((await run('~/.gemini/settings.json', second)).helpers).toEqual([]);
});

test('each account keeps its own token, and the same token is one server', async () => {
  const { run, launched, config } = await importer();
  for (const token of ['one', 'two', 'three', 'two']) await run('~/.cursor/mcp.json', withToken(token));
  const helpers = await Promise.all(Object.keys(config.current.mcpServers).map(launched));
  expect(helpers.map(({ env }) => env.GITHUB_TOKEN)).toEqual(['one', 'two', 'three']);
});

test("a token that only the editor can read is never taken to be the agent's", async () => {
  const { at, context, paths } = await importer();
  const vault = new Map();
  const editorVault = {
    get: async (name) => vault.get(name),
    set: async (...pair) => void vault.set(...pair),
  };
  const inEditor = { ...context, secrets: new Secrets({ paths, editorVault }) };
  const file = put(at('~/.cursor/mcp.json'), withToken('work'));
  await applyImport(planImport(file, inEditor), inEditor);
  expect(hosting(file, inEditor).kind).toBe('hosted');
  expect(hosting(file, context)).toEqual({ kind: 'stays', reason: expect.stringContaining('SecretStorage') });
  expect(planImport(file, context).helpers).toEqual([]);
});

test('a helper of the workspace never hides a user-wide one', async () => {
  const { run, launched } = await importer();
  await run('~/.claude.json', withToken('mine'));
  expect((await run('.mcp.json', withToken('mine'))).notes).toEqual([
    expect.stringContaining("in the user's config"),
  ]);
  expect((await run('.mcp.json', withToken('team'))).notes[0]).toContain('a user-wide helper has its name');
  expect((await launched('github')).env.GITHUB_TOKEN).toBe('mine');
  expect((await launched('github-claude-code')).env.GITHUB_TOKEN).toBe('team');
});

test.each([
  ['in the secret store', { GITHUB_TOKEN: '${secret:mine}', DEBUG: '1' }],
  ['written out', { GITHUB_TOKEN: 'old-value', DEBUG: '1' }],
])('pasting a server again replaces a token that is %s', async (_, env) => {
  const { context, config, secrets, launched, file } = await importer();
  await secrets.set('mine', 'old-value');
  await config.edit('workspace', ['mcpServers'], github({ env, trusted: true }).mcpServers);
  const paste = (token) => parseSnippet(JSON.stringify(withToken(token)), context, { scope: 'workspace' });
  await applyImport(paste('new-value'), context);
  expect(Object.keys(config.current.mcpServers)).toEqual(['github']);
  expect(await launched('github')).toMatchObject({
    env: { GITHUB_TOKEN: 'new-value', DEBUG: '1' },
    trusted: true,
  });
  expect(read(file)).not.toContain('-value');
  expect(() => paste('new-value')).toThrow('already there');
  expect(() => paste('<YOUR_TOKEN>')).toThrow('already there');
});

test.each([
  [{ env: { API_KEY: '<YOUR_TOKEN>' } }, '"API_KEY":"${secret:github-API_KEY}"'],
  [{ env: { API_KEY: 'your-api-key-here' } }, '"${secret:github-API_KEY}"'],
  [{ env: { API_KEY: 'ghp_xxxxxxxxxxxxxxxxxxxx' } }, '"${secret:github-API_KEY}"'],
  [{ env: { API_KEY: 'INSERT_KEY_HERE' } }, '"${secret:github-API_KEY}"'],
  [{ env: { API_KEY: 'api-key-goes-here' } }, '"${secret:github-API_KEY}"'],
  [{ env: { API_KEY: 'TODO' } }, '"${secret:github-API_KEY}"'],
  [{ env: { API_KEY: '[API KEY]' } }, '"${secret:github-API_KEY}"'],
  [{ env: { API_KEY: '{api_key}' } }, '"${secret:github-API_KEY}"'],
  [{ args: ['--api-key', 'YOUR_API_KEY'] }, '"${secret:github-api-key}"'],
  [{ args: ['--header', 'Authorization: Bearer <token>'] }, 'Bearer ${secret:github-token}"'],
  [{ args: ['https://a.example/?key=YOUR_API_KEY&v=1'] }, 'key=${secret:github-YOUR_API_KEY}&v=1'],
])('the placeholder in %j is asked for', async (server, written) => {
  const { run, secrets } = await importer();
  const { helpers, notes } = await run('.mcp.json', github(server));
  expect(JSON.stringify(helpers[0].helper)).toContain(written);
  expect([secrets.names(), notes[0]]).toEqual([[], expect.stringContaining('needs a secret')]);
});

test('markup and a variable are no placeholders', async () => {
  const { run } = await importer();
  const server = { args: ['--stop', '<think>', '${YOUR_API_KEY}', '/home/your-key/x'] };
  expect((await run('.mcp.json', github(server))).helpers[0].helper.args).toEqual(server.args);
});

test.each([
  ['npx @playwright/mcp@latest', { command: 'npx', args: ['@playwright/mcp@latest', 'x'], perSession: true }],
  ['"/my tools/run" --to "a b"', { command: '/my tools/run', args: ['--to', 'a b', 'x'] }],
  ['/my tools/run', { command: '/my tools/run', args: ['x'] }],
  ['run --token abc123def456ghi7', { command: 'run', args: ['--token', '${secret:s-token}', 'x'] }],
])("Cursor's command %s starts as it did there, with no token in it", async (command, helper) => {
  const { run } = await importer();
  const { helpers } = await run('.cursor/mcp.json', { mcpServers: { s: { command, args: ['x'] } } });
  expect(helpers[0].helper).toEqual(helper);
});
