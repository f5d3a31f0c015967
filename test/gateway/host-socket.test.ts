import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { workspacePaths } from '../../src/state/workspace-paths';
import { cardFile, runningHost } from '../../src/gateway/socket/host-cards';
import { addressOf, createSocketFolder, socketFolder } from '../../src/state/sockets';
import { HostSocket } from '../../src/gateway/socket/host-socket';
import { Succession } from '../../src/gateway/socket/succession';
import { scratch } from '../fixtures/workspace';

const SAMPLE_CARD = join(import.meta.dirname, '../fixtures/formats/host-card/v1.json');
let workspace, stops;

beforeEach(() => {
  workspace = scratch();
  stops = [];
});
afterEach(() => {
  for (const stop of stops) stop();
  workspace.remove();
});

async function listen(paths = workspace.paths) {
  const sockets = [];
  const claimed = await HostSocket.claim(paths, 'window');
  if (!claimed) return undefined;
  claimed.serve((socket) => sockets.push(socket.resume()));
  const stop = () => (claimed.release(), sockets.forEach((socket) => socket.destroy()));
  stops.push(stop);
  return stop;
}
const hostOf = ({ home, id } = workspace.paths) => runningHost(home, id);
const modeOf = (path) => statSync(path).mode & 0o777;

/** What a host leaves when it is killed. */
function leaveStaleSocket(name) {
  const folder = createSocketFolder(workspace.home);
  const script = "net.createServer().listen(process.argv[1], () => process.kill(process.pid, 'SIGKILL'))";
  spawnSync(process.execPath, ['-e', script, addressOf(folder, name)]);
  copyFileSync(SAMPLE_CARD, cardFile(folder, workspace.paths.id, name));
  expect(statSync(addressOf(folder, name)).isSocket()).toBe(true);
}

test('the socket and its folder are open to their owner alone, and nothing is left after it', async () => {
  const stop = await listen();
  expect(modeOf((await hostOf()).address)).toBe(0o600);
  expect(modeOf(socketFolder(workspace.home))).toBe(0o700);
  stop();
  expect(readdirSync(socketFolder(workspace.home))).toEqual([]);
});

test('a folder that others can open is refused', async () => {
  chmodSync(createSocketFolder(workspace.home), 0o755);
  await expect(listen()).rejects.toThrow('only you can open');
  await expect(hostOf()).rejects.toThrow('only you can open');
});

test('of many hosts that race over a stale socket, exactly one listens', async () => {
  leaveStaleSocket('dead');
  for (let round = 0; round < 5; round++) {
    const won = (await Promise.all(Array.from({ length: 6 }, () => listen()))).filter(Boolean);
    expect(won).toHaveLength(1);
    expect(readdirSync(socketFolder(workspace.home))).toHaveLength(2);
    won[0]();
  }
});

test.each([0, 1, 200])(
  'a state folder %i bytes past the longest that fits a socket path works',
  async (excess) => {
    const room = 103 - Buffer.byteLength(`${workspace.root}//sockets/000000000000.sock`);
    const paths = workspacePaths([workspace.folder], join(workspace.root, 'h'.repeat(room + excess)));
    stops.push(() => rmSync(socketFolder(paths.home), { recursive: true }));
    await listen(paths);
    const { address } = await hostOf(paths);
    expect(address.startsWith(paths.home)).toBe(excess === 0);
    expect(statSync(address).isSocket()).toBe(true);
  },
);

test('a waiting host hears when the listening one has gone, and can give up', async () => {
  const stop = await listen();
  const wait = (signal) => new Succession(workspace.paths, 'window', signal).win(() => listen());
  await expect(wait(AbortSignal.timeout(20))).rejects.toThrow();
  const { name } = await hostOf();
  setTimeout(stop, 20);
  await wait(new AbortController().signal);
  expect((await hostOf()).name).not.toBe(name);
});

test('a folder of a multi-root window stays with its own window until that one closes', async () => {
  const second = join(workspace.root, 'second');
  mkdirSync(second);
  const alone = workspacePaths([second], workspace.home);
  const closeOwnWindow = await listen(alone);
  await listen(workspacePaths([workspace.folder, second], workspace.home));
  expect((await hostOf(alone)).folders).toEqual([second]);
  closeOwnWindow();
  await expect.poll(async () => (await hostOf(alone))?.folders).toEqual([workspace.folder, second]);
});

test('a card of the first format is read', async () => {
  await listen();
  copyFileSync(
    SAMPLE_CARD,
    cardFile(socketFolder(workspace.home), workspace.paths.id, (await hostOf()).name),
  );
  expect(await hostOf()).toMatchObject({ version: 1, folders: ['/srv/app', '/srv/docs'] });
});
