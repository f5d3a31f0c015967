import { existsSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { applyImport, findSources, planImport } from '../../../src/agents/import/plan';
import { MAX_AGENT_FILE_BYTES } from '../../../src/config/text-file';
import { expandHelper } from '../../../src/config/variables';
import { home, inHome, put, read, sample } from '../../config/home';

const DIALECTS = {
  'mcp.json': {
    helpers: {
      reports: {
        command: 'npx',
        args: ['-y', 'reports-mcp', '${workspaceFolder}/données', 'eu'],
        env: { API_KEY: '${secret:api-key}', PORT: '8080' },
        envFile: '${workspaceFolder}/.env',
      },
      tracker: { url: 'https://tracker.example/mcp' },
    },
    notes: [/"dev" was not carried/, /secret set api-key/, /python: not imported.*config:python/],
  },
  'settings.json': { helpers: { feed: { type: 'sse', url: 'https://feed.example/events' } }, notes: [] },
  'team.code-workspace': {
    helpers: { db: { command: 'db-mcp', args: ['${secret:db}'] } },
    notes: [/secret set db/],
  },
  '.mcp.json': {
    helpers: {
      api: {
        type: 'http',
        url: '${API_BASE:-https://api.example}/mcp',
        headers: { Authorization: 'Bearer ${API_KEY}' },
        idleSeconds: 900,
      },
      lint: { command: 'node', args: ['${workspaceFolder}/lint.js'] },
    },
    notes: [/API_BASE/, /API_KEY/, /live: not imported.*"ws"/],
  },
  'claude_desktop_config.json': {
    scope: 'user',
    helpers: {
      files: {
        command: 'npx',
        args: ['-y', '@modelcontextprotocol/server-filesystem', 'C:\\Users\\Zoë\\Desktop'],
      },
      remote: {
        command: 'npx',
        args: ['mcp-remote', 'https://remote.example/mcp', '--header', 'Authorization:$${AUTH_HEADER}'],
        env: { AUTH_HEADER: 'Bearer ${secret:remote-AUTH_HEADER}' },
      },
    },
    notes: [],
  },
  '.cursor/mcp.json': {
    helpers: {
      local: { command: '${userHome}/bin/db', env: { DB: '${env:DB_URL}' }, envFile: '.env' },
      cloud: {
        url: 'https://cloud.example/mcp',
        oauth: { clientId: 'app', clientSecret: '${secret:cloud-clientSecret}', scope: 'read write' },
      },
    },
    notes: [/DB_URL/],
  },
  'cline_mcp_settings.json': {
    scope: 'user',
    helpers: {
      slow: { command: 'slow-mcp', idleSeconds: 1800 },
      old: { type: 'sse', url: 'https://old.example/events', disabled: true },
      new: { type: 'http', url: 'https://new.example/mcp' },
    },
    notes: [/"autoApprove" was not carried/, /timeout of 60 s was left out/],
  },
  '.gemini/settings.json': {
    helpers: {
      tools: {
        command: 'python',
        args: ['-m', 'tools'],
        env: { DATABASE_URL: '${DB_URL}', REGION: '${REGION}' },
        cwd: './servers',
        disabledTools: ['drop'],
      },
      stream: { type: 'http', url: 'https://stream.example/mcp' },
      events: { type: 'sse', url: 'https://events.example/sse', disabled: true },
    },
    notes: [/"trust" was not carried/, /timeout of 15 s/, /DB_URL/, /REGION/],
  },
  'config.toml': {
    helpers: {
      docs: {
        command: 'npx',
        args: ['-y', 'docs-mcp'],
        env: { DOCS_TOKEN: '${secret:docs-DOCS_TOKEN}', ROOT: 'C:\\Users\\Zoë' },
        disabledTools: ['purge'],
        startSeconds: 20,
      },
      'design tool': {
        type: 'http',
        url: 'https://design.example/mcp',
        headers: { 'X-Region': 'eu', 'X-Team': '${env:TEAM}', Authorization: 'Bearer ${env:DESIGN_TOKEN}' },
        disabled: true,
      },
    },
    notes: [/timeout of 120 s/, /TEAM/, /DESIGN_TOKEN/],
  },
};

const asSavedOnWindows = (name, text) =>
  `\uFEFF${name.endsWith('.toml') ? text : `// mine\n${text.replace(/\n\}\n$/, ',\n}')}`}`.replaceAll(
    '\n',
    '\r\n',
  );

const aboutServers = ({ notes }) => notes.filter((note) => !note.startsWith('All agents share'));

async function importing(name, content, options?) {
  const space = home();
  const context = await space.context();
  const run = async (file, more = options) => {
    const plan = planImport(file, context, more);
    await applyImport(plan, context);
    return plan;
  };
  const source = put(join(space.folder, name), content);
  return { ...space, ...context, context, source, run };
}

describe.each(Object.entries(DIALECTS))('%s', (name, { helpers, notes, scope = 'workspace' }) => {
  test.each([
    ['clean', sample(name)],
    ['with a BOM, CRLF, comments and trailing commas', asSavedOnWindows(name, sample(name))],
  ])('%s', async (_, text) => {
    const { run, source, config } = await importing(name, text);
    for (const variable of ['DB_URL', 'REGION', 'TEAM']) vi.stubEnv(variable, 'set');
    const plan = await run(source);
    expect(JSON.parse(read(config.written(scope).file))).toEqual({ mcpServers: helpers });
    expect(aboutServers(plan)).toEqual(notes.map((note) => expect.stringMatching(note)));
    expect(config).toMatchObject({ current: { mcpServers: helpers }, pending: [], problems: [] });
    expect(read(source)).toBe(text);
    expect((await run(source)).helpers).toEqual([]);
  });
});

test("Claude Code's servers for one project stay out of the repository, and of other workspaces", async () => {
  const { run, user, folder, config, file, open, paths } = await importing('unused', '');
  const server = (name) => ({ mcpServers: { [name]: { type: 'stdio', command: name, args: [], env: {} } } });
  const projects = { [folder]: server('here'), '/elsewhere': server('there'), '/empty': { mcpServers: {} } };
  const source = put(join(user, '.claude.json'), { ...server('everywhere'), projects });
  expect(aboutServers(await run(source))).toEqual([
    expect.stringContaining('/elsewhere'),
    expect.stringContaining('for this workspace only'),
  ]);
  expect(existsSync(file)).toBe(false);
  expect(config.problems).toEqual([]);
  expect(Object.keys(config.current.mcpServers)).toEqual(['everywhere', 'here']);
  const elsewhere = await open({ paths: { ...paths, folders: [user] } });
  expect(Object.keys(elsewhere.current.mcpServers)).toEqual(['everywhere']);
  expect((await run(source)).helpers).toEqual([]);
});

test("finds the agents' files, and a user-wide one stays user-wide", async () => {
  const { run, user, paths, source, file } = await importing('.vscode/mcp.json', sample('mcp.json'));
  const names = [
    'app:Code/User/settings.json',
    '.cursor/mcp.json',
    '.gemini/settings.json',
    '.codex/config.toml',
  ];
  const files = names.map((name) =>
    put(inHome(name) ?? join(user, name), sample(name.replace(/^(app:|\.codex).*\//, ''))),
  );
  expect(
    findSources(paths)
      .map((found) => found.file)
      .sort(),
  ).toEqual([source, ...files].sort());
  for (const each of files) await run(each);
  await run(source, { user: true });
  expect(existsSync(file)).toBe(false);
});

test('tokens go to the secret store, and the helper starts with what it had', async () => {
  const server = {
    command: 'db',
    args: ['--api-key', 'hush-1', 'postgres://me:hush-2@db/app', '${NOT_OURS}'],
    env: { DB_PASSWORD: 'hush ${3}', MODE: 'fast' },
  };
  const { run, source, file, config, secrets, folder } = await importing('x.json', {
    mcpServers: { db: server },
  });
  await run(source, { agent: 'claude-desktop' });
  expect(read(file)).not.toContain('hush');
  expect(await expandHelper('db', config.current.mcpServers.db, { folder, env: {}, secrets })).toMatchObject(
    server,
  );
});

test('a file neither gets nor overwrites a stored secret by naming it', async () => {
  const env = { A: '${input:github}', B: '${secret:github}', TOKEN: 'new' };
  const { run, source, secrets } = await importing('mcp.json', { servers: { x: { command: 'x', env } } });
  await secrets.set('github', 'mine');
  await secrets.set('x-TOKEN', 'old');
  const [{ helper }] = (await run(source)).helpers;
  expect(helper.env).toEqual({
    A: '${secret:github-2}',
    B: '$${secret:github}',
    TOKEN: '${secret:x-TOKEN-2}',
  });
  expect([await secrets.get('x-TOKEN'), await secrets.get('x-TOKEN-2')]).toEqual(['old', 'new']);
});

test('a helper of the same name is kept, and Callkeeper is not imported into itself', async () => {
  const mcpServers = { db: { command: 'theirs' }, ck: { command: '/bin/callkeeper', args: ['connect'] } };
  const { run, source, file, config } = await importing('.mcp.json', { mcpServers });
  await config.edit('workspace', ['mcpServers', 'db'], { command: 'mine' });
  await run(source);
  expect(JSON.parse(read(file)).mcpServers).toEqual({
    db: { command: 'mine' },
    'db-claude-code': { command: 'theirs' },
  });
});

test('a registered OAuth client keeps its redirect', async () => {
  const server = { type: 'http', url: 'https://a.example', oauth: { clientId: 'app', callbackPort: 8080 } };
  const { run, source } = await importing('.mcp.json', { mcpServers: { a: server } });
  expect((await run(source)).helpers[0].helper.oauth).toEqual({
    clientId: 'app',
    redirectUri: 'http://localhost:8080/callback',
  });
  expect((await run(source)).helpers).toEqual([]);
});

test('a timeout of unknown unit is not guessed', async () => {
  const { source, context } = await importing('x.json', {
    mcpServers: { a: { command: 'a', timeout: 3000 } },
  });
  expect(aboutServers(planImport(source, context))).toEqual([expect.stringContaining('unit is unknown')]);
  expect(planImport(source, context, { agent: 'cline' }).helpers[0].helper.idleSeconds).toBe(3000);
});

test.each([
  [{ tool_timeout_sec: 600 }, {}],
  [{ tool_timeout_sec: 601 }, { idleSeconds: 601 }],
  [{ tool_timeout_sec: 7200 }, { idleSeconds: 7200 }],
  [{ tool_timeout_sec: 7201 }, { idleSeconds: 7201, absoluteSeconds: 7201 }],
  [{ includeTools: ['read', 'run(ls)'] }, { enabledTools: ['read', 'run'] }],
  [{ enabled_tools: [] }, { enabledTools: [] }],
])('an import ends no call sooner, and offers no more tools: %j', async (given, carried) => {
  const { source, context } = await importing('x.json', { mcpServers: { a: { command: 'a', ...given } } });
  expect(planImport(source, context).helpers[0].helper).toEqual({ command: 'a', ...carried });
});

test('a server that Claude Code was told not to run comes in switched off', async () => {
  const mcpServers = { on: { command: 'a' }, rejected: { command: 'b' }, toggled: { command: 'c' } };
  const { source, context, folder, user } = await importing('.mcp.json', { mcpServers });
  put(join(folder, '.claude', 'settings.local.json'), { disabledMcpjsonServers: ['rejected'] });
  put(join(user, '.claude.json'), { projects: { [folder]: { disabledMcpServers: ['toggled'] } } });
  const { helpers } = planImport(source, context);
  expect(helpers.map(({ helper }) => helper.disabled)).toEqual([undefined, true, true]);
});

test.each([
  ['a.json', '{"mcpServers": {\n"ok": {"command": "x", "env": {"TOKEN": "t"}}\n"b": {}}}', ':3:1: A comma'],
  ['a.json', '{"mcpServers": {\n"b": {"args": "x"}}}', ':2:7: b.args'],
  ['a.toml', '[mcp_servers.a]\ncommand = "x"\nargs = [1 2]\n', ':3:'],
  ['a.toml', '```toml\n[mcp_servers.a]\n```\n', ':1:1: This is Markdown'],
  [
    'a.toml',
    '[mcp_servers.a]\ncommand =\u00a0"x"\n',
    ':2:10: TOML does not allow the invisible character U+00A0',
  ],
  ['a.toml', '[mcp_servers.a]\ncommand = "x"\n\nenabled = "no"\n', ':4:1: a.enabled'],
])('a broken file names its line and changes nothing (%#)', async (name, text, message) => {
  const { run, source, file, home } = await importing(name, text);
  await expect(run(source)).rejects.toThrow(source + message);
  expect([existsSync(file), readdirSync(home)]).toEqual([false, []]);
});

test('the preview of an import masks a token that the config already holds', async () => {
  const token = `ghp_${'a1'.repeat(18)}`;
  const { context, file, user } = home();
  put(file, `{ "mcpServers": {\n"old": { "command": "old", "env": { "TOKEN": "${token}" } }\n} }`);
  const source = put(join(user, 'servers.json'), { mcpServers: { added: { command: 'added' } } });
  const [{ diff, after }] = planImport(source, await context()).changes;
  expect(after).toContain(token);
  expect(diff).toContain('"TOKEN": "***"');
  expect(diff).not.toContain(token);
});

test('a file at the size limit is imported, and one past it is refused unread', async () => {
  const [head, tail] = ['{ "mcpServers": { "kept": { "command": "x" } }, "history": "', '" }'];
  const text = head.padEnd(MAX_AGENT_FILE_BYTES - tail.length, 'x') + tail;
  const { run, source, file } = await importing('big.json', text);
  expect(statSync(source).size).toBe(MAX_AGENT_FILE_BYTES);
  await run(source);
  expect(JSON.parse(read(file))).toEqual({ mcpServers: { kept: { command: 'x' } } });
  truncateSync(source, MAX_AGENT_FILE_BYTES + 1);
  await expect(run(source)).rejects.toThrow('the limit is');
});
