import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { findSources } from '../../../src/agents/import/plan';
import { translateVariables } from '../../../src/agents/import/variables';
import { AGENTS } from '../../../src/agents/known';
import { inReadingOrder, packagedConfigFiles } from '../../../src/agents/known/claude-desktop/config-files';
import { put, read, SAMPLES } from '../../config/home';
import { importer } from './importing';

/** Each was written by that agent's own `mcp add`, in the version that `npm run test:agents` pins. */
const added = (name) => read(join(SAMPLES, 'mcp-add', name));

const SERVER = 'http://127.0.0.1:18931';
const bare = { command: 'notes-mcp', args: ['--root', 'data'] };
const notes = { ...bare, env: { NOTES_TOKEN: '${secret:notes-NOTES_TOKEN}' } };
const anyTransport = {
  url: `${SERVER}/mcp`,
  headers: { Authorization: 'Bearer ${secret:tracker-Authorization}' },
};
const tracker = { type: 'http', ...anyTransport };
const feed = { type: 'sse', url: `${SERVER}/sse` };

test.each([
  ['~/.claude.json', added('claude-code.json'), { notes, tracker, feed }],
  ['~/.gemini/settings.json', added('gemini.json'), { notes, tracker, Feed: feed }],
  ['~/.cline/data/settings/cline_mcp_settings.json', added('cline.json'), { notes: bare, tracker, feed }],
  ['~/.config/opencode/opencode.jsonc', added('opencode.jsonc'), { notes, tracker: anyTransport }],
  [
    '~/.copilot/mcp-config.json',
    added('copilot.json'),
    { notes, feed, tracker: { ...tracker, enabledTools: ['search', 'read'], idleSeconds: 900 } },
  ],
  [
    '~/.codex/config.toml',
    added('codex.toml').replace('oauth_resource', 'auth = "oauth"\n$&'),
    {
      notes,
      tracker: { ...tracker, headers: { Authorization: 'Bearer ${env:TRACKER_TOKEN}' } },
      design: {
        type: 'http',
        url: `${SERVER}/design`,
        oauth: {
          clientId: 'app',
          clientSecret: '${secret:design-clientSecret}',
          redirectUri: 'http://127.0.0.1/callback/-jq70rhasXAM',
        },
      },
    },
  ],
  [
    '~/.config/zed/settings.json',
    {
      context_servers: {
        notes: { source: 'custom', ...bare, enabled: false },
        older: { command: { path: 'notes-mcp', args: bare.args, env: null }, settings: {} },
        tracker: { url: tracker.url, headers: { Authorization: 'Bearer abc' }, timeout: 900 },
        extension: { settings: { database_url: 'x' } },
      },
    },
    { notes: { ...bare, disabled: true }, older: bare, tracker: { ...tracker, idleSeconds: 900 } },
  ],
  [
    '~/.codeium/windsurf/mcp_config.json',
    {
      mcpServers: {
        notes: { ...bare, disabledTools: ['drop'] },
        tracker: { serverUrl: tracker.url, headers: { Authorization: 'Bearer abc' } },
        fromFile: { command: 'x', env: { KEY: '${file:~/key}' } },
      },
    },
    { notes: { ...bare, disabledTools: ['drop'] }, tracker: anyTransport },
  ],
])('%s is found, and its servers go to the user', async (name, content, helpers) => {
  const { run, at, paths, config, file } = await importer();
  await run(name, content);
  expect(findSources(paths).map((found) => found.file)).toEqual([at(name)]);
  expect(config.written('user').settings.mcpServers).toEqual(helpers);
  expect([existsSync(file), config.problems]).toEqual([false, []]);
  expect((await run(name)).helpers).toEqual([]);
});

test.each([
  [
    'gemini.json',
    'GEMINI_CLI_HOME',
    '.gemini/settings.json',
    '.gemini/mcp-server-enablement.json',
    { feed: { enabled: false } },
  ],
  ['copilot.json', 'COPILOT_HOME', 'mcp-config.json', 'settings.json', added('copilot-settings.json')],
])(
  'a server of %s that another file disables comes in switched off',
  async (sample, variable, name, other, list) => {
    const { run, at } = await importer();
    vi.stubEnv(variable, at('~/moved'));
    put(at(`~/moved/${other}`), list);
    const { helpers } = await run(`~/moved/${name}`, added(sample));
    expect(helpers.map(({ scope, helper }) => [scope, helper.disabled])).toEqual([
      ['user', undefined],
      ['user', undefined],
      ['user', true],
    ]);
  },
);

test('an unusable entry is skipped with its line and reason', async () => {
  const { run } = await importer();
  const lines = [
    '{ "mcpServers": { "_comment": "ours", "good": { "command": "a", "timeout": "900000" },',
    '"bad": { "command": "b", "args": "x" },',
    '"text": "npx b", "none": null, "empty": {} } }',
  ];
  const { helpers, notes } = await run('.mcp.json', lines.join('\n'));
  expect(helpers.map(({ helper }) => helper)).toEqual([{ command: 'a', idleSeconds: 900 }]);
  expect(notes.slice(0, -1)).toEqual(
    [/^bad: not imported.*:2:26: bad.args: expected array/, /^text: not/, /^none: not/, /^empty: not/].map(
      (note) => expect.stringMatching(note),
    ),
  );
});

describe('a server starts with the values that its agent gave it', () => {
  const args = ['$FOO', '${FOO}', '${env:FOO}', '${NO:-d}', '$NO', 'echo $x ${y}', '~/x'];
  const env = { A: '$FOO', B: '${FOO}', C: 'FOO', D: '$NO' };
  const probe = { mcpServers: { p: { command: 'p', args, env } } };
  const filled = ['foo', 'foo', '${env:FOO}', 'd', ...args.slice(4)];

  test.each([
    ['.gemini/settings.json', probe, { args: filled, env: { A: 'foo', B: 'foo', C: 'FOO', D: '' } }],
    ['.github/mcp.json', probe, { args: filled, env: { A: 'foo', B: 'foo', C: 'foo', D: '$NO' } }],
    ['.mcp.json', probe, { args: ['$FOO', ...filled.slice(1)], env: { ...env, B: 'foo' } }],
    ['.zed/settings.json', { context_servers: probe.mcpServers }, { args, env }],
    ['.mcp.json', { p: { command: 'p', args: ['${FOO}'], env: { FOO: '${FOO}' } } }, { args: ['foo'] }],
    ['.mcp.json', { p: { command: 'p', args: ['${NO}'], env: { NO: 'own' } } }, { args: ['${NO}'] }],
    ['.github/mcp.json', { p: { command: 'p', args: ['${NO}'], env: { NO: 'own' } } }, { args: ['own'] }],
    [
      'opencode.json',
      { mcp: { p: { type: 'local', command: ['p', '{env:FOO}', '{env:NO}', '${FOO}'] } } },
      { args: ['foo', '', '${FOO}'] },
    ],
  ])('%s (%#)', async (name, content, expected) => {
    const { run, launched } = await importer();
    vi.stubEnv('FOO', 'foo');
    await run(name, content);
    expect(await launched('p')).toMatchObject(expected);
  });

  test('VS Code expands ~ in arguments, appends PATH, and leaves an unset variable empty', async () => {
    const { run, launched, user } = await importer();
    const p = { command: 'p', args: ['~/notes', '~x', '${env:NO}'], env: { PATH: '/opt/bin' } };
    await run('.vscode/mcp.json', { servers: { p } });
    expect(await launched('p')).toMatchObject({
      args: [`${user}/notes`, '~x', ''],
      env: { PATH: `${process.env.PATH}${delimiter}/opt/bin` },
    });
  });

  test.each([
    ['win32', 'env', '${env:APPDATA}\\x ${env:NO:-} 5%'],
    ['win32', 'headers', '${env:APPDATA}\\x ${env:NO:-} 5%'],
    ['win32', 'args', '%APPDATA%\\x %NO% 5%'],
    ['linux', 'env', '%APPDATA%\\x %NO% 5%'],
  ])("Gemini CLI's %%NAME%% on %s, in %s", (platform, field, expected) => {
    const context = { platform, field, ownEnv: {}, environment: { APPDATA: 'C:\\' } };
    expect(translateVariables('%APPDATA%\\x %NO% 5%', AGENTS.gemini.servers.variable, context)).toBe(
      expected,
    );
  });
});

test("a packaged Claude Desktop's file comes first, unless only the usual one exists", () => {
  const names = ['Microsoft.Paint_8wekyb3d8bbwe', 'Claude_pzs8sxrjxfjjc', 'ClaudeNotes_8wekyb3d8bbwe'];
  const packaged = packagedConfigFiles('C:\\Local\\Packages', names);
  expect(packaged).toEqual([
    'C:\\Local\\Packages\\Claude_pzs8sxrjxfjjc\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json',
  ]);
  const first = (exists) => inReadingOrder(packaged, 'usual', exists)[0];
  expect([first(() => true), first(() => false)]).toEqual([packaged[0], packaged[0]]);
  expect(first((file) => file === 'usual')).toBe('usual');
});

test('known stateful servers get a process for each session, and the shared ones are named', async () => {
  const { run, config } = await importer();
  const browser = { command: 'npx', args: ['@playwright/mcp@latest'] };
  const files = { command: 'npx', args: ['server-filesystem', '/work/playwright-tests'] };
  const { notes } = await run('.mcp.json', { mcpServers: { browser, files } });
  expect(notes).toEqual([
    expect.stringMatching(/^browser: .*perSession/),
    expect.stringContaining('one process of files.'),
  ]);

  await config.edit('user', ['mcpServers'], {
    byHand: { command: 'docker', args: ['run', '-i', 'mcr.microsoft.com/playwright/mcp:v1'] },
    chosen: { ...browser, perSession: false },
  });
  const own = Object.entries(config.current.mcpServers).filter(([, helper]) => helper.perSession);
  expect(own.map(([name]) => name)).toEqual(['byHand', 'browser']);
});
