import { readdir } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { within } from '../async/waiting';
import type { Step } from './change-set';
import { capture, kindOf, statsOf, unreadVersion } from './read-path';
import type { ChangeStore } from './store/change-store';
import { Batch } from './tree/batch';
import { isSame, type Version } from './version';

/** How much of a folder that a call has created is looked at. */
const MOST_NEW_PATHS = 2000;

/** The folders above a path that do not exist yet. */
export function missingFoldersAbove(path: string): string[] {
  const folder = dirname(path);
  return isAbsolute(path) && folder !== path && statsOf(folder) === null
    ? [...missingFoldersAbove(folder), folder]
    : [];
}

/** The files that a call names, as they were before it. */
export class NamedPaths {
  readonly before = new Map<string, Version | null>();
  private readonly named: ReadonlySet<string>;

  constructor(
    private readonly store: ChangeStore,
    paths: readonly string[],
  ) {
    this.named = new Set(paths);
    for (const path of this.named) {
      const stats = statsOf(path);
      const kind = stats && kindOf(stats);
      if (kind) this.before.set(path, unreadVersion(path, kind, stats));
      if (stats === null)
        for (const each of [...missingFoldersAbove(path), path]) this.before.set(each, null);
    }
  }

  /** Copies the files. Those that are not copied in time are compared by size and date alone. */
  async read(patienceMs: number): Promise<void> {
    let isLate = false;
    const copy = async (path: string) => {
      const version = await this.capture(path);
      if (version && !isLate) this.before.set(path, version);
    };
    const copyAll = async () => {
      const batch = new Batch(this.store);
      for (const [path, version] of this.before)
        if (version?.kind === 'file' && !isLate) await batch.add(copy(path), version.size);
      await batch.finish();
    };
    await within(patienceMs, copyAll());
    isLate = true;
  }

  /** What differs now. */
  async compare(): Promise<Step[]> {
    const steps: Step[] = [];
    const paths = new Map(this.before);
    const whole = new Set(this.named);
    for (const [path, before] of paths) {
      const after = await this.capture(path, before);
      if (after === undefined || isSame(before, after)) continue;
      steps.push({ path, before, after, at: this.store.now() });
      if (before || after?.kind !== 'folder' || !whole.has(path)) continue;
      for (const name of await readdir(path).catch(() => [])) {
        if (paths.size >= MOST_NEW_PATHS || name === '.git' || name === 'node_modules') continue;
        paths.set(join(path, name), null);
        whole.add(join(path, name));
      }
    }
    return steps;
  }

  private async capture(path: string, base?: Version | null): Promise<Version | null | undefined> {
    const stats = statsOf(path);
    return stats && ((await capture(this.store, path, stats, { base })) ?? undefined);
  }
}
