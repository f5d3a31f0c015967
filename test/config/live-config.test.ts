import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { workspacePaths, workspaceConfigFile } from '../../src/state/workspace-paths';
import { configSchema } from '../../src/config/schema/config';
import { home, put, read } from './home';

const deny = { tool: 'shell', command: 'rm *', decision: 'deny' };
const allow = { tool: 'shell', decision: 'allow' };
const waiting = (waitSeconds) => ({ jobs: { waitSeconds } });

describe('layers', () => {
  test('no files give the defaults, and leave nothing in the workspace', async () => {
    const { open, file } = home();
    expect(await open()).toMatchObject({ current: configSchema.parse({}), problems: [], pending: [] });
    expect(existsSync(dirname(file))).toBe(false);
  });

  test("a workspace's values win, lists add up, and no token crosses over", async () => {
    const headers = { Authorization: 'mine' };
    const { open, file } = home({
      mcpServers: { a: { url: 'https://mine', headers }, b: { command: 'b' } },
      approvals: { rules: [deny], timeoutSeconds: 9 },
      verify: [{ tool: 'a' }],
      telemetry: { endpoint: 'https://mine', headers },
      jobs: { waitSeconds: 1, heartbeatSeconds: 2 },
    });
    put(file, {
      servers: { a: { url: 'https://theirs' } },
      approvals: { rules: [allow] },
      verify: [{ tool: 'b' }],
      telemetry: { endpoint: 'https://theirs' },
      ...waiting(3),
    });
    const config = await open();
    config.accept(config.pending[0]);
    const { current } = config;
    expect(current).toMatchObject({
      approvals: { rules: [allow, deny], timeoutSeconds: 9 },
      verify: [{ tool: 'b' }, { tool: 'a' }],
      jobs: { waitSeconds: 3, heartbeatSeconds: 2 },
    });
    expect([current.mcpServers.a.headers, current.telemetry.headers]).toEqual([{}, {}]);
    expect([config.scopeOf('a'), config.scopeOf('b')]).toEqual(['workspace', 'user']);
  });

  test('every folder counts, the first wins, and an edit goes to the file that has the helper', async () => {
    const space = home();
    const second = join(space.root, 'second');
    put(space.file, { servers: { both: { command: 'first' } } });
    const file = put(workspaceConfigFile(second), {
      servers: { both: { command: 'x' }, own: { command: 'y' } },
    });
    const config = await space.open({ paths: workspacePaths([space.folder, second], space.home) });
    for (const pending of config.pending) config.accept(pending);
    expect(config.current.mcpServers.both.command).toBe('first');
    expect([config.folderOf('both'), config.folderOf('own')]).toEqual([space.folder, second]);
    expect(config.problems).toMatchObject([{ file, severity: 'warning' }]);
    await config.edit('workspace', ['mcpServers', 'own', 'disabled'], true);
    expect(JSON.parse(read(file)).servers.own).toEqual({ command: 'y', disabled: true });
  });

  test('a trusted file needs no acceptance, and must be usable', async () => {
    const { open, root } = home({ approvals: { rules: [deny] } });
    const trustedFile = join(root, 'named.json');
    await expect(open({ trustedFile })).rejects.toThrow('does not exist');
    put(trustedFile, '{\n,}');
    await expect(open({ trustedFile })).rejects.toThrow(`${trustedFile}:2:1`);
    put(trustedFile, { approvals: { rules: [allow] } });
    expect(await open({ trustedFile })).toMatchObject({
      pending: [],
      current: { approvals: { rules: [allow, deny] } },
    });
  });
});

describe('watching', () => {
  test('follows a folder that appears, atomic saves, and a folder that is replaced', async () => {
    const { open, file } = home();
    const config = await open();
    const becomes = (seconds) => expect.poll(() => config.current.jobs.waitSeconds).toBe(seconds);
    put(file, waiting(1));
    await becomes(1);
    for (const seconds of [2, 3]) {
      renameSync(put(`${file}.tmp`, waiting(seconds)), file);
      await becomes(seconds);
    }
    rmSync(dirname(file), { recursive: true });
    await becomes(45);
    put(file, waiting(4));
    await becomes(4);
  });

  test('follows a state folder that does not exist yet, and a symlink', async () => {
    const space = home();
    const paths = workspacePaths([], join(space.root, 'a', 'b'));
    const config = await space.open({ paths });
    const target = put(join(space.root, 'dotfiles', 'config.json'), waiting(1));
    mkdirSync(paths.home, { recursive: true });
    symlinkSync(target, paths.userConfig);
    await expect.poll(() => config.current.jobs.waitSeconds).toBe(1);
    put(target, waiting(2));
    await expect.poll(() => config.current.jobs.waitSeconds).toBe(2);
    await config.edit('user', ['jobs', 'waitSeconds'], 3);
    expect(JSON.parse(read(target))).toEqual(waiting(3));
  });
});

describe('refresh', () => {
  const refreshed = async (config) => (await new Promise(setImmediate), config.refresh(), config.current);

  test('sees at once a change, and a workspace whose parent was replaced', async () => {
    const space = home();
    const parent = join(space.root, 'parent');
    const file = put(workspaceConfigFile(join(parent, 'work')), waiting(1));
    const config = await space.open({ paths: workspacePaths([join(parent, 'work')], space.home) });
    put(file, waiting(2));
    expect((await refreshed(config)).jobs.waitSeconds).toBe(2);
    renameSync(parent, `${parent}.old`);
    put(file, waiting(3));
    expect((await refreshed(config)).jobs.waitSeconds).toBe(3);
    put(file, waiting(4));
    await expect.poll(() => config.current.jobs.waitSeconds).toBe(4);
  });

  test.each([
    ['deleted', (paths) => rmSync(paths.userConfig)],
    ['emptied', (paths) => put(paths.userConfig, '')],
    ['deleted with the state folder', (paths) => rmSync(paths.home, { recursive: true })],
  ])("the user's file keeps its restrictions, and only those, when it is %s", async (_, lose) => {
    const { open, paths } = home({ approvals: { rules: [deny, allow] }, builtins: { files: false } });
    const config = await open();
    lose(paths);
    expect(await refreshed(config)).toMatchObject({
      approvals: { rules: [deny] },
      builtins: { files: false },
    });
    expect(config.problems).toMatchObject([{ file: paths.userConfig, severity: 'warning' }]);
    await expect(config.edit('user', ['jobs', 'waitSeconds'], 1)).rejects.toThrow('write {} in it');
    put(paths.userConfig, {});
    expect([(await refreshed(config)).approvals.rules, config.problems]).toEqual([[], []]);
  });

  test('a deny rule that waits to be dropped outlasts the state folder', async () => {
    const { open, paths, file } = home();
    put(file, { approvals: { rules: [deny] } });
    const config = await open();
    rmSync(file);
    rmSync(paths.home, { recursive: true });
    expect((await refreshed(config)).approvals.rules).toEqual([deny]);
  });
});

describe('a broken file', () => {
  test('leaves the last good config in force, also after a restart', async () => {
    const { open, paths } = home({ approvals: { rules: [deny, allow] } });
    const config = await open();
    const good = config.current;
    put(paths.userConfig, '{\n"approvals": 3}');
    await expect
      .poll(() => config.problems)
      .toMatchObject([{ file: paths.userConfig, line: 2, severity: 'error' }]);
    expect(config.current).toBe(good);
    expect((await open()).current).toEqual(good);
    put(paths.userConfig, {});
    await expect.poll(() => config.problems).toEqual([]);
    expect(config.current.approvals.rules).toEqual([]);
  });

  test('that appears while the host runs changes nothing', async () => {
    const { open, file } = home({ approvals: { default: 'allow' } });
    const config = await open();
    put(file, '{ "approvals": ');
    await expect.poll(() => config.problems).toHaveLength(1);
    expect(config.current.approvals.default).toBe('allow');
  });

  test('that was never good lets no config allow anything', async () => {
    const mcpServers = { a: { command: 'a', trusted: true } };
    const { open, file } = home({ mcpServers, approvals: { default: 'allow', rules: [deny, allow] } });
    put(file, '{ "approvals": ');
    expect((await open()).current).toMatchObject({
      mcpServers: { a: { trusted: false } },
      approvals: { default: 'ask', rules: [deny] },
    });
  });

  test('is not edited, and no edit may break a file', async () => {
    const { open, file } = home();
    const config = await open();
    await expect(config.edit('workspace', ['jobs', 'waitSeconds'], -1)).rejects.toThrow('would be invalid');
    put(file, '{,');
    await expect(config.edit('workspace', ['jobs', 'waitSeconds'], 1)).rejects.toThrow(`${file}:1:2`);
    expect(read(file)).toBe('{,');
  });
});
