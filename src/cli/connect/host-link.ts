import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { WIRE_VERSION, type RunningHost } from '../../gateway/socket/host-cards';
import { dial } from '../../state/sockets';
import { workspacePaths } from '../../state/workspace-paths';
import type { FoundWorkspace } from '../workspace-search';
import type { Relay } from './relay';
import { startBackgroundHost } from './start-host';

/** How often to look for a host while one is expected. */
const RETRY_MS = 50;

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
    if (!socket || !(await relay.serve(socket, host.process))) return delay(RETRY_MS);
    expectedUntil = performance.now() + relay.terms.reconnectSeconds * 1000;
    lastFolders = host.folders;
  }

  async function doWithout(found: FoundWorkspace): Promise<void> {
    relay.answerHandshake();
    if (performance.now() < expectedUntil) return delay(RETRY_MS);
    // The last host's workspace may be wider than the search finds, and it has the agent's jobs and records.
    const folders = lastFolders.filter(existsSync);
    const [own = ''] = found.paths.folders;
    const isWider = folders.some((folder) => folder !== own) && (found.isGuess || folders.includes(own));
    await startBackgroundHost(isWider ? { paths: workspacePaths(folders) } : found);
  }

  for (let found: FoundWorkspace | undefined = first; !relay.hasAgentLeft; found = undefined) {
    try {
      found ??= await search();
      await (found.host ? use(found.host) : doWithout(found));
    } catch (error) {
      relay.refuse(`Callkeeper could not start, so nothing ran: ${(error as Error).message}`);
      await once(relay, 'waiting');
    }
  }
}
