import { statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { DAY_MS, HOUR_MS } from '../../time/units';
import type { LogLimits } from './writer';
import { namesIn } from '../../fs/missing';

/** The part of the total that may be written between two prunings. */
const SLACK = 1 / 32;

function measure(folder: string) {
  const files = namesIn(folder).flatMap(
    (name) => statSync(join(folder, name), { throwIfNoEntry: false }) ?? [],
  );
  const times = files.length > 0 ? files : [statSync(folder, { throwIfNoEntry: false })];
  return {
    folder,
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    writtenAt: times.reduce((latest, file) => Math.max(latest, file?.mtimeMs ?? 0), 0),
  };
}

/** Keeps all logs within their total size and their age, by removing the oldest that are not in use. */
export class LogPruner {
  private grownBy = 0;
  private prunedAt = -Infinity;
  private pruning: Promise<void> = Promise.resolve();
  private queued = false;

  constructor(
    private readonly logs: string,
    private readonly limits: () => LogLimits,
    /** The folders of logs that are being written, or whose call has not ended. */
    private readonly inUse: () => Set<string>,
  ) {}

  /** The total, less room for what is written before the next pruning has finished. */
  get workingBytes(): number {
    return this.limits().totalLogBytes * (1 - 2 * SLACK);
  }

  /** Prunes once enough has been written, or enough time has passed, to justify measuring every log. */
  grew(bytes: number): Promise<void> {
    this.grownBy += bytes;
    const due = this.grownBy > this.limits().totalLogBytes * SLACK || Date.now() - this.prunedAt > HOUR_MS;
    if (due && !this.queued) {
      this.queued = true;
      const prune = () => {
        this.queued = false;
        return this.prune(this.workingBytes);
      };
      // A log that cannot be removed now is tried again next time, and is no reason to fail a call.
      this.pruning = this.pruning.then(prune).catch(() => undefined);
    }
    return this.pruning;
  }

  async prune(maxBytes = this.limits().totalLogBytes): Promise<void> {
    this.grownBy = 0;
    this.prunedAt = Date.now();
    const logs = [];
    for (const name of namesIn(this.logs).filter((entry) => entry.startsWith('log-'))) {
      logs.push(measure(join(this.logs, name)));
      await nextTurn();
    }
    const inUse = this.inUse();
    const expiry = Date.now() - this.limits().logDays * DAY_MS;
    let total = logs.reduce((sum, { bytes }) => sum + bytes, 0);
    for (const { folder, bytes, writtenAt } of logs.sort((a, b) => a.writtenAt - b.writtenAt)) {
      if (inUse.has(folder) || (total <= maxBytes && writtenAt >= expiry)) continue;
      await rm(folder, { recursive: true, force: true });
      total -= bytes;
    }
  }
}
