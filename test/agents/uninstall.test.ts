import { fork, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { rememberedInstallations } from '../../src/agents/installations';
import { installLauncher } from '../../src/agents/launcher';
import { installPathCommand } from '../../src/agents/path-command';
import { home, put, read } from '../config/home';
import { DIST } from '../fixtures/workspace';
import { imported } from './setup/imported';

const SERVERS = { mcpServers: { reports: { command: 'reports-mcp' } } };

/** Two agents are set up from an extension whose command only says which one it is. */
async function installed() {
  const space = await imported({ '~/.cursor/mcp.json': SERVERS, '~/.gemini/settings.json': SERVERS });
  const env = { ...process.env, CALLKEEPER_HOME: space.home };
  function unpack(editor, version) {
    const root = join(space.root, editor, 'extensions', `callkeeper.callkeeper-${version}`);
    put(join(root, 'dist/cli.js'), `console.log('${editor} ${version}', ...process.argv.slice(2))`);
    cpSync(join(DIST, 'uninstall.js'), join(root, 'dist/uninstall.js'));
    return root;
  }
  const activate = (root) =>
    installLauncher({ home: space.home, node: process.execPath, dist: join(root, 'dist') });
  const before = space.everything();
  const root = unpack('code', '1.9.0');
  const launcher = await activate(root);
  for (const agent of ['cursor', 'gemini']) space.setUp(agent);
  installPathCommand(space.home);
  return {
    ...space,
    before,
    whenSetUp: space.everything(),
    extension: root,
    launcher,
    unpack,
    activate,
    run: (...args) => spawnSync(launcher, args, { env, input: '{}', encoding: 'utf8' }),
    /** As the editor runs it. */
    async uninstall(root) {
      const script = join(root, 'dist/uninstall.js');
      const child = fork(script, ['--type=extension-post-uninstall'], { env, silent: true, execArgv: [] });
      const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
      rmSync(root, { recursive: true });
      return { status, stderr };
    },
  };
}

/** Deletes an extension with no word to it, and dates that. */
function remove(root, secondsAgo = 3600) {
  rmSync(root, { recursive: true });
  const when = Date.now() / 1000 - secondsAgo;
  utimesSync(dirname(root), when, when);
}

test("uninstalling gives agents their files back, and keeps the user's config", async () => {
  const { uninstall, extension, everything, before, whenSetUp, paths, at } = await installed();
  expect(whenSetUp[at('~/.cursor/mcp.json')]).not.toContain('reports-mcp');
  expect(await uninstall(extension)).toEqual({ status: 0, stderr: '' });
  expect(everything()).toEqual(before);
  expect(read(paths.userConfig)).toContain('reports-mcp');
});

test("one agent's broken file holds up no other, and is undone once it is mended", async () => {
  const { uninstall, extension, everything, before, whenSetUp, at, run } = await installed();
  const [broken, other] = [at('~/.cursor/mcp.json'), at('~/.gemini/settings.json')];
  put(broken, '{ "mcpServers": ');
  expect(await uninstall(extension)).toEqual({ status: 1, stderr: expect.stringContaining(broken) });
  expect(read(other)).toBe(before[other]);
  put(broken, whenSetUp[broken]);
  utimesSync(dirname(extension), 0, 0);
  run('connect');
  expect(everything()).toEqual(before);
});

test('a second editor keeps the agents, until it is uninstalled too', async () => {
  const { uninstall, extension, everything, before, whenSetUp, unpack, activate, run } = await installed();
  const second = unpack('fork', '1.9.0');
  await activate(second);
  await activate(extension);
  await uninstall(extension);
  expect(everything()).toEqual(whenSetUp);
  expect(run('connect').stdout).toBe('fork 1.9.0 connect\n');

  // The editor deletes this older release in the same sweep.
  unpack('fork', '1.8.0');
  put(join(dirname(second), '.obsolete'), { 'callkeeper.callkeeper-1.8.0': true });
  await uninstall(second);
  expect(everything()).toEqual(before);
});

test('an update that has not started yet takes over, and nothing is undone', async () => {
  const { extension, everything, whenSetUp, unpack, run, launcher } = await installed();
  unpack('code', '1.9.5');
  unpack('code', '1.10.0-linux-x64');
  remove(extension);
  expect(run('hook', 'cursor').stdout).toBe('code 1.10.0-linux-x64 hook cursor\n');
  expect(read(launcher)).toContain('1.10.0');
  expect(everything()).toEqual(whenSetUp);
});

test.each([
  [['connect'], { status: 127, stdout: '', stderr: expect.stringContaining('Restart this agent') }],
  [['hook', 'cursor'], { status: 0, stdout: '', stderr: '' }],
])('if the uninstall script never ran, %j undoes every setup', async (args, result) => {
  const { extension, everything, before, run } = await installed();
  remove(extension);
  expect(run(...args)).toMatchObject(result);
  expect(everything()).toEqual(before);
});

test('a reinstall, or a folder that is being built, undoes nothing', async () => {
  const { extension, everything, whenSetUp, run, unpack, launcher } = await installed();
  rmSync(join(extension, 'dist'), { recursive: true });
  expect(run('connect')).toMatchObject({ status: 127, stderr: expect.stringContaining('Open VS Code') });

  // A date in the future is "just now", however slow the machine is.
  remove(extension, -3600);
  expect(run('hook', 'cursor')).toMatchObject({ status: 0, stdout: '', stderr: '' });
  const again = unpack('download', '1.9.0');
  const connect = spawn(launcher, ['connect']);
  renameSync(again, extension);
  expect(await text(connect.stdout)).toBe('download 1.9.0 connect\n');
  expect(everything()).toEqual(whenSetUp);
});

test('opens a stored installation', () => {
  const space = home();
  cpSync('test/fixtures/formats/installations', join(space.home, 'installations'), { recursive: true });
  expect(rememberedInstallations(space.home)).toEqual([
    { node: '/sample/node', dist: '/sample/extensions/callkeeper.callkeeper-0.2.0/dist' },
  ]);
});
