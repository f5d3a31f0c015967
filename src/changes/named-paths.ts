import { readdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { orNothing } from '../errors/caught';
import type { Step } from './change-set';
import { capture, kindOf, statsOf, unreadVersion } from './read-path';
import type { ChangeStore } from './store/change-store';
import { isSame, type Version } from './version';

/** Past this time, further files are compared by size and date alone. */
const READING_MS = 400;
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
    const deadline = performance.now() + READING_MS;
    for (const path of this.named) {
      const version = this.read(path, deadline);
      if (version === undefined) continue;
      if (!version) for (const folder of missingFoldersAbove(path)) this.before.set(folder, null);
      this.before.set(path, version);
    }
  }

  /** What differs now. */
  compare(): Step[] {
    const deadline = performance.now() + READING_MS;
    const steps: Step[] = [];
    const paths = new Map(this.before);
    const whole = new Set(this.named);
    for (const [path, before] of paths) {
      const after = this.read(path, deadline, before);
      if (after === undefined || isSame(before, after)) continue;
      steps.push({ path, before, after, at: this.store.now() });
      if (before || after?.kind !== 'folder' || !whole.has(path)) continue;
      for (const name of orNothing(() => readdirSync(path)) ?? []) {
        if (paths.size >= MOST_NEW_PATHS || name === '.git' || name === 'node_modules') continue;
        paths.set(join(path, name), null);
        whole.add(join(path, name));
      }
    }
    return steps;
  }

  private read(path: string, deadline: number, base?: Version | null): Version | null | undefined {
    const stats = statsOf(path);
    if (!stats) return stats;
    const kind = kindOf(stats);
    if (!kind) return undefined;
    return performance.now() < deadline
      ? capture(this.store, path, stats, { base })
      : unreadVersion(path, kind, stats);
  }
}
