import { once } from 'node:events';
import { existsSync, watch } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { orNothing } from '../../errors/caught';
import { runningHost, WIRE_VERSION, type RunningHost } from '../../gateway/socket/host-cards';
import { dial, socketFolder } from '../../state/sockets';
import { workspacePaths } from '../../state/workspace-paths';
import type { FoundWorkspace } from '../workspace-search';
import type { Relay } from './relay';
import { startBackgroundHost } from './start-host';

/** How often to look for a host while one is expected. */
const RETRY_MS = 50;
const ignore = () => undefined;

/**
 * Keeps the relay connected to the workspace's host until the agent has left, and starts a background
 * host when there is none.
 */
export async function keepLinked(relay: Relay, first: FoundWorkspace, search: () => Promise<FoundWorkspace>) {
  /** Until then, a window that is reloading or taking over is waited for. */
  let expectedUntil = 0;
  let lastFolders: readonly string[] = [];

  async function use(host: RunningHost): Promise<void> {
    if (host.version !== WIRE_VERSION) throw new Error('it was updated. Restart this agent.');
    const socket = await dial(host.address).catch((error: NodeJS.ErrnoException) => {
      // The queue of connections is full.
      if (error.code === 'EAGAIN') throw new Error('its host does not answer. Restart it, or its window.');
    });
    // A window may open on another folder that holds the agent's, and would never ask this host to hand over.
    const moveOn = (found: FoundWorkspace) =>
      found.host && found.host.kind !== 'background' && found.host.name !== host.name && relay.moveWhenIdle();
    const watchHosts = () => watch(socketFolder(first.paths.home), () => void search().then(moveOn, ignore));
    const watcher = host.kind === 'background' ? orNothing(watchHosts)?.on('error', ignore) : undefined;
    const wasWelcomed = socket && (await relay.serve(socket, host.process));
    watcher?.close();
    if (!wasWelcomed) return delay(RETRY_MS);
    expectedUntil = performance.now() + relay.terms.reconnectSeconds * 1000;
    lastFolders = host.folders;
  }

  async function doWithout(found: FoundWorkspace): Promise<void> {
    relay.answerHandshake();
    if (performance.now() < expectedUntil) return delay(RETRY_MS);
    await startBackgroundHost(found.paths);
  }

  /** The agent's jobs and records are in its last workspace. It leaves that only for a host that is ready. */
  async function findNext(): Promise<FoundWorkspace> {
    const found = await search();
    const folders = lastFolders.filter(existsSync);
    if (folders.length === 0 || (found.host && !relay.wasCutOff)) return found;
    const paths = workspacePaths(folders);
    const host = await runningHost(paths.home, paths.id);
    return host && !folders.every((folder) => host.folders.includes(folder)) ? found : { paths, host };
  }

  for (let found: FoundWorkspace | undefined = first; !relay.hasAgentLeft; found = undefined) {
    try {
      found ??= await findNext();
      await (found.host ? use(found.host) : doWithout(found));
    } catch (error) {
      relay.refuse(`Callkeeper could not start, so nothing ran: ${(error as Error).message}`);
      await once(relay, 'waiting');
    }
  }
}
