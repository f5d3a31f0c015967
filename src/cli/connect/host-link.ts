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

/** Keeps the relay connected to the workspace's host, and starts a background host when there is none. */
export class HostLink {
  /** Until then, a window that is reloading or taking over is waited for. */
  private expectedUntil = 0;
  private lastFolders: readonly string[] = [];
  private closed = false;

  constructor(
    private readonly relay: Relay,
    private readonly search: () => Promise<FoundWorkspace>,
  ) {}

  async run(first: FoundWorkspace): Promise<void> {
    const { relay } = this;
    for (let found: FoundWorkspace | undefined = first; !this.closed; found = undefined) {
      try {
        found ??= await this.search();
        await (found.host ? this.use(found.host) : this.doWithout(found));
      } catch (error) {
        relay.refuse(`Callkeeper could not start, so nothing ran: ${(error as Error).message}`);
        await once(relay, 'waiting');
      }
    }
  }

  /** The agent has left. */
  close(): Promise<void> {
    this.closed = true;
    return this.relay.leave();
  }

  private async use(host: RunningHost): Promise<void> {
    if (host.version !== WIRE_VERSION) throw new Error('it was updated. Restart this agent.');
    const socket = await dial(host.address).catch((error: NodeJS.ErrnoException) => {
      // The queue of connections is full.
      if (error.code === 'EAGAIN') throw new Error('its host does not answer. Restart it, or its window.');
    });
    if (!socket || !(await this.relay.serve(socket, host.process))) return delay(RETRY_MS);
    this.expectedUntil = performance.now() + this.relay.terms.reconnectSeconds * 1000;
    this.lastFolders = host.folders;
  }

  private async doWithout(found: FoundWorkspace): Promise<void> {
    this.relay.answerHandshake();
    if (performance.now() < this.expectedUntil) return delay(RETRY_MS);
    // The last host's workspace may be wider than the search finds, and it has the agent's jobs and records.
    const folders = this.lastFolders.filter(existsSync);
    const [own = ''] = found.paths.folders;
    const isWider = folders.some((folder) => folder !== own) && (found.isGuess || folders.includes(own));
    await startBackgroundHost(isWider ? { paths: workspacePaths(folders) } : found);
  }
}
