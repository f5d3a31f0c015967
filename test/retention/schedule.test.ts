import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { addressOf, createSocketFolder } from '../../src/state/sockets';
import { cardFile } from '../../src/gateway/socket/host-cards';
import { bootId, identify } from '../../src/processes/process-table';
import { CommandStore, jobsFolder } from '../../src/processes/warden/command-store';
import { RetentionSchedule } from '../../src/retention/schedule';
import { workspacePaths } from '../../src/state/workspace-paths';
import { home, put, read } from '../config/home';
import { hosted } from '../fixtures/own-host';

const EXPIRING = [
  'logs/v1/log-a/closed',
  'logs/v1/log-unclosed/all.0',
  'undo/1.a.a.json',
  ...['job-results', 'undelivered', 'job-states', 'shell-jobs', 'claims', 'sights', 'workdirs'].map(
    (at) => `${at}/a.json`,
  ),
];
const LASTING = ['journal/a', 'grants/a.json', 'doubts/a.json'];

/** Fills a workspace's state with files of one age. Returns a function that lists those still there. */
function fill({ state }, days, files = [...EXPIRING, ...LASTING]) {
  for (const file of files) if (!existsSync(join(state, file))) put(join(state, file), '');
  const time = new Date(Date.now() - days * 86_400_000);
  for (const file of readdirSync(state, { recursive: true })) utimesSync(join(state, file), time, time);
  return () => files.filter((file) => existsSync(join(state, file)));
}

async function scheduleOf(space, paths = space.paths) {
  return new RetentionSchedule(paths, await space.open({ paths }), async () => undefined);
}

function otherWorkspace({ root, paths }, name) {
  mkdirSync(join(root, name));
  return workspacePaths([join(root, name)], paths.home);
}

test("any host removes a workspace's expired data, and never its history", async () => {
  const space = home();
  const [old, recent] = [fill(otherWorkspace(space, 'a'), 7.1), fill(otherWorkspace(space, 'b'), 6.9)];
  put(join(space.home, 'workspaces/.DS_Store'), '');
  await (await scheduleOf(space)).run();
  expect([old(), recent()]).toEqual([LASTING, [...EXPIRING, ...LASTING]]);
});

test('each workspace keeps its own limits, also after its config is deleted', async () => {
  const space = home();
  const [patient, plain, unnoted] = ['a', 'b', 'c'].map((name) => otherWorkspace(space, name));
  const left = [fill(patient, 20), fill(plain, 3), fill(unnoted, 20)];
  await (await space.open({ paths: patient })).edit('workspace', ['jobs', 'logDays'], 30);
  await (await space.open()).edit('workspace', ['jobs', 'logDays'], 1);
  for (const paths of [patient, plain]) (await scheduleOf(space, paths)).close();
  rmSync(patient.folders[0], { recursive: true });
  await (await scheduleOf(space)).run();
  const gone = left.map((list) => EXPIRING.filter((file) => !list().includes(file)));
  expect(gone).toEqual([['undo/1.a.a.json'], [], ['undo/1.a.a.json']]);
});

test('a command that still runs without a host keeps its log', async () => {
  const space = home();
  const paths = otherWorkspace(space, 'a');
  const command = { command: 'x', folder: '/gone', startedAt: 0, warden: '', mark: '', boot: bootId() };
  const commands = new CommandStore(jobsFolder(paths), paths.home);
  commands.set('running', { ...command, root: identify(process.pid) });
  commands.set('dead', command);
  const left = fill(paths, 30, ['logs/v1/log-running/all.0', 'logs/v1/log-dead/all.0']);
  await (await scheduleOf(space)).run();
  expect([left(), commands.ids()]).toEqual([['logs/v1/log-running/all.0'], ['running']]);
});

test('an exit that no host has recorded stays while its folder exists, sealed', async () => {
  const space = home();
  const paths = otherWorkspace(space, 'a');
  const sample = read(join(import.meta.dirname, '../fixtures/formats/shell-jobs/sample.json'));
  const file = put(join(jobsFolder(paths), 'kept.json'), sample.replace('/project', paths.folders[0]));
  put(join(jobsFolder(paths), 'gone.json'), sample);
  fill(paths, 30, []);
  await (await scheduleOf(space)).run();
  const commands = new CommandStore(jobsFolder(paths), paths.home);
  expect([commands.ids(), commands.get('kept').ending.status]).toEqual([['kept'], 2]);
  expect(read(file)).not.toContain('"make"');
});

test("a live host's files stay, and those in use stay even if its workspace is deleted", async () => {
  const space = home();
  const paths = otherWorkspace(space, 'a');
  const sockets = createSocketFolder(paths.home);
  const host = createServer().listen(addressOf(sockets, 'abc'));
  onTestFinished(() => void host.close());
  await once(host, 'listening');
  put(cardFile(sockets, paths.id, 'abc'), { version: 1, folders: paths.folders });
  const files = ['logs/v1/log-a/closed', 'logs/v1/log-unclosed/all.0', 'workdirs/a.json'];
  const left = fill(paths, 30, files);
  const schedule = await scheduleOf(space);
  await schedule.run();
  expect(left()).toEqual(files);
  rmSync(paths.folders[0], { recursive: true });
  await schedule.run();
  expect(left()).toEqual(files.slice(1));
});

test("a deleted workspace's history can be read, by any path that named it", async () => {
  const own = await hosted({});
  onTestFinished(own.stop);
  await own.call('shell', { command: 'echo from-the-past' });
  await own.host.close('stop');
  symlinkSync(own.folder, join(own.root, 'link'));
  rmSync(own.folder, { recursive: true });
  const run = (command, workspace) => own.cli([command, '--workspace', workspace], { cwd: own.root });
  const read = [run('log', own.folder), run('export', 'link'), run('verify', 'work/'), run('health', 'work')];
  expect(await Promise.all(read)).toMatchObject(
    [/from-the-past/, /shell/, /is whole/, /shell/].map((text) => ({
      status: 0,
      stdout: expect.stringMatching(text),
    })),
  );
  expect((await run('log', 'mistyped')).stderr).toContain('nothing was recorded for it');
});
