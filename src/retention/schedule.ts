import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { combine } from '../config/layering';
import type { LiveConfig } from '../config/live-config';
import { pathsIn } from '../fs/listing';
import { runningHost } from '../gateway/socket/host-cards';
import { HOME_STORES } from '../state/stores';
import type { WorkspacePaths } from '../state/workspace-paths';
import { HOUR_MS } from '../time/units';
import { findExpired, removeExpired } from './expiry';
import { ageLimitsOf, longestLimits, savedLimits, saveLimits, type AgeLimits } from './limits';

/** Late enough for the start and the agent's first requests to be over. */
const FIRST_RUN_MS = 700;
const INTERVAL_MS = HOUR_MS;

/**
 * Removes expired data, soon after a host starts and then every hour. It covers every workspace in the state
 * folder, since one that was deleted, or is never opened again, has no host.
 */
export class RetentionSchedule {
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly config: LiveConfig,
    /** Prunes the stores of this workspace that only its host may change. */
    private readonly pruneOwnStores: () => Promise<void>,
  ) {}

  start(): void {
    this.config.on('change', () => this.noteLimits());
    this.runAfter(FIRST_RUN_MS);
  }

  /** Never rejects: what cannot be removed now is tried again on the next run. */
  async run(): Promise<void> {
    const { home, state: own } = this.paths;
    this.noteLimits();
    await this.pruneOwnStores().catch(() => undefined);
    const user = this.userLimits();
    let longest: AgeLimits | undefined;
    const limitsOf = (state: string) =>
      state === own
        ? ageLimitsOf(this.config.current)
        : (savedLimits(state, user) ?? (longest ??= longestLimits(home, user)));
    for (const state of await pathsIn(join(home, HOME_STORES.workspaces))) {
      if (!this.closed) await this.expire(state, limitsOf).catch(() => undefined);
    }
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    this.noteLimits();
  }

  private runAfter(ms: number): void {
    if (this.closed) return;
    this.timer = setTimeout(() => void this.run().then(() => this.runAfter(INTERVAL_MS)), ms).unref();
  }

  private async expire(state: string, limitsOf: (state: string) => AgeLimits): Promise<void> {
    const { home, state: own } = this.paths;
    const expired = await findExpired(state, limitsOf(state));
    if (Object.values(expired).flat().length === 0) return;
    const other = state === own ? undefined : await runningHost(home, basename(state));
    // Another host looks after its own workspace, unless that was deleted under it.
    if (other?.folders.every((folder) => existsSync(folder))) return;
    await removeExpired({ home, state }, expired, state === own || other !== undefined);
  }

  private userLimits(): AgeLimits {
    return ageLimitsOf(combine([this.config.written('user').settings]));
  }

  private noteLimits(): void {
    try {
      saveLimits(this.paths.state, ageLimitsOf(this.config.current), this.userLimits());
    } catch {
      // The disk may be full. Without a note, other hosts apply the longest limits of any config.
    }
  }
}
