import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import writeFileAtomic from 'write-file-atomic';
import { workspacePaths, type WorkspacePaths } from '../../state/workspace-paths';
import {
  addressOf,
  cardFile,
  createSocketFolder,
  dial,
  NAME_BYTES,
  runningHost,
  WIRE_VERSION,
  type HostCard,
} from './host-cards';

const LONGEST_BACK_OFF_MS = 50;

export class AlreadyListening extends Error {
  constructor(paths: WorkspacePaths) {
    const workspace = paths.folders[0] ?? 'agents that have no folder';
    super(`Another Callkeeper host already listens for ${workspace}. Use that one, or stop it first.`);
  }
}

/** A full disk still takes an empty file, so that agents find the host and hear why it refuses their calls. */
function showCard(file: string, card: HostCard): void {
  try {
    writeFileAtomic.sync(file, JSON.stringify(card), { mode: 0o600, fsync: false });
  } catch {
    writeFileSync(file, '', { mode: 0o600 });
  }
}

/** Listens on an owner-only socket as the one host of a workspace. Returns how to stop. */
export async function listenOnSocket(
  paths: WorkspacePaths,
  accept: (socket: Socket) => void,
): Promise<() => void> {
  const folder = createSocketFolder(paths.home);
  const name = randomBytes(NAME_BYTES).toString('hex');
  const address = addressOf(folder, name);
  const card: HostCard = { version: WIRE_VERSION, folders: paths.folders };
  const claimed = new Set<string>();
  const stopped = new AbortController();

  const server = createServer((socket) => {
    if (claimed.has(paths.id)) accept(socket);
    else socket.destroy();
  });
  const withdraw = (id: string) => rmSync(cardFile(folder, id, name), { force: true });

  /**
   * Shows its card, then looks for a rival. Of two hosts that race, at least one sees the other, so
   * both never stay. No lock is taken, so a crash leaves none behind.
   */
  async function claim(id: string): Promise<boolean> {
    while (!(await runningHost(paths.home, id, name)) && !stopped.signal.aborted) {
      showCard(cardFile(folder, id, name), card);
      claimed.add(id);
      if (!(await runningHost(paths.home, id, name))) return true;
      claimed.delete(id);
      withdraw(id);
      await delay(Math.random() * LONGEST_BACK_OFF_MS);
    }
    return false;
  }

  async function claimWhenFree(id: string): Promise<void> {
    do await whenNoHost(paths.home, id, stopped.signal);
    while (!(await claim(id)));
  }

  function stop(): void {
    stopped.abort();
    for (const id of claimed) withdraw(id);
    claimed.clear();
    server.close();
  }

  await once(server.listen(address), 'listening');
  try {
    if (process.platform !== 'win32') chmodSync(address, 0o600);
    if (!(await claim(paths.id))) throw new AlreadyListening(paths);
    for (const further of new Set(paths.folders.slice(1))) {
      const { id } = workspacePaths([further], paths.home);
      // A folder that is open in another window stays with that window until it closes.
      if (!(await claim(id))) claimWhenFree(id).catch(() => undefined);
    }
  } catch (error) {
    stop();
    throw error;
  }
  return stop;
}

/** Waits on an idle connection to the other host, which closes however that host ends. */
export async function whenNoHost(home: string, workspaceId: string, signal: AbortSignal): Promise<void> {
  for (let host; (host = await runningHost(home, workspaceId));) {
    signal.throwIfAborted();
    const socket = await dial(host.address).catch(() => undefined);
    if (socket) {
      await once(socket.resume(), 'close', { signal }).catch(() => undefined);
      socket.destroy();
    }
    await delay(Math.random() * LONGEST_BACK_OFF_MS, undefined, { signal });
  }
  signal.throwIfAborted();
}
