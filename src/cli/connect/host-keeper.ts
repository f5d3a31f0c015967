import { watch } from 'node:fs';
import { duplexPair } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { stateHome, type WorkspacePaths } from '../../state/workspace-paths';
import { createSocketFolder, dial, WIRE_VERSION } from '../../gateway/socket/host-cards';
import type { Host } from '../../host';
import type { FoundWorkspace } from '../workspace-search';
import type { Relay } from './relay';

export type OpenHost = (paths: WorkspacePaths) => Promise<Host>;

interface KeeperOptions {
  readonly relay: Relay;
  readonly search: () => Promise<FoundWorkspace>;
  readonly openPrivateHost: OpenHost;
}

/** Keeps the relay supplied with a host: the workspace's if there is one, and otherwise a private one. */
export class HostKeeper {
  private privateHost: Promise<Host> | undefined;
  private watching = false;
  private cardsChanged = false;
  private graceEnds = 0;
  private closed = false;
  private woken = false;
  private resume: (() => void) | undefined;

  constructor(private readonly options: KeeperOptions) {
    options.relay.on('waiting', this.wake);
  }

  async run(first: FoundWorkspace): Promise<void> {
    const { relay, search } = this.options;
    for (let found: FoundWorkspace | undefined = first; !this.closed; found = undefined) {
      try {
        this.cardsChanged = false;
        await this.step(found ?? (await search()));
      } catch (error) {
        relay.standIn();
        relay.refuse(`Callkeeper could not start, so nothing ran: ${(error as Error).message}`);
        await this.sleep();
      }
    }
  }

  /** The agent has left. Shell jobs stay with the warden, for a host that may come in time. */
  async close(patienceMs: number): Promise<void> {
    this.closed = true;
    await Promise.race([this.options.relay.leave(), delay(patienceMs)]);
    const host = await this.privateHost?.catch(() => undefined);
    await host?.close('leave-jobs');
  }

  private async step({ paths, host }: FoundWorkspace): Promise<void> {
    const { relay } = this.options;
    const socket = host?.version === WIRE_VERSION && (await dial(host.address).catch(() => undefined));
    if (socket && (await relay.serve(socket))) {
      const graceMs = relay.terms.reconnectSeconds * 1000;
      this.graceEnds = performance.now() + graceMs;
      return;
    }
    relay.standIn();
    // A host may have come between the search and the watch, so search once more.
    if (!this.watching) return this.watchCards();
    const graceLeft = this.graceEnds - performance.now();
    if (graceLeft > 0) return this.sleep(graceLeft);
    if (relay.replay.awaited().length === 0 || this.closed) return this.sleep();
    await this.servePrivately(paths);
  }

  private async servePrivately(paths: WorkspacePaths): Promise<void> {
    const { relay, openPrivateHost } = this.options;
    const host = await (this.privateHost = openPrivateHost(paths));
    const [near, far] = duplexPair();
    host.gateway.attach(far);
    let lost = false;
    void relay.serve(near).then(() => {
      lost = true;
      this.wake();
    });
    host.calls.jobs.on('change', this.wake);
    const busy = () =>
      relay.replay.awaited().length > 0 ||
      host.gateway.hasParkedCalls ||
      host.calls.jobs.list().some(({ status }) => status !== 'ended');

    let successor = false;
    const replied = () => successor && this.wake();
    relay.on('replied', replied);
    while (!lost && !(successor && !busy())) {
      if (!this.cardsChanged) await this.sleep();
      if (!this.cardsChanged) continue;
      this.cardsChanged = false;
      const found = await this.options.search().catch(() => undefined);
      successor = found?.host?.version === WIRE_VERSION;
    }
    relay.off('replied', replied);
    if (this.closed) return;
    relay.unlink();
    await host.close('stop');
    this.privateHost = undefined;
  }

  private watchCards(): void {
    const folder = createSocketFolder(stateHome());
    const warn = ({ message }: Error) =>
      process.stderr.write(`callkeeper: a host that starts later may go unnoticed: ${message}\n`);
    this.watching = true;
    try {
      watch(folder, () => {
        this.cardsChanged = true;
        this.wake();
      }).on('error', warn);
    } catch (error) {
      warn(error as Error);
    }
  }

  private readonly wake = (): void => {
    this.woken = true;
    this.resume?.();
  };

  /** Until something happens, which includes anything since the last sleep. */
  private async sleep(longestMs?: number): Promise<void> {
    const timer = longestMs === undefined ? undefined : setTimeout(this.wake, longestMs);
    if (!this.woken) await new Promise<void>((resolve) => (this.resume = resolve));
    this.woken = false;
    clearTimeout(timer);
  }
}
