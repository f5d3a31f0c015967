import { LRUCache } from 'lru-cache';
import type { Session } from '../contracts/session';
import { visibleText } from '../text/visible-text';
import { DOUBTS, type Step } from './change-set';
import { listPaths } from './path-names';

const MOST_FILES = 10_000;
const AGENT_CHARACTERS = 60;

/** For each session that has read a file: null while it is as it was read, or else the agent that changed it. */
type Readers = Map<string, string | null>;

/** Knows which files another agent has changed since a session last read them. */
export class StaleReads {
  private readonly files = new LRUCache<string, Readers>({ max: MOST_FILES });

  constructor(private readonly folders: readonly string[]) {}

  read({ id }: Session, paths: readonly string[]): void {
    for (const path of paths)
      this.files.set(path, (this.files.get(path) ?? new Map<string, string | null>()).set(id, null));
  }

  changed({ id, agent }: Session, steps: readonly Step[]): void {
    for (const { path, doubt } of steps) {
      if (doubt && !DOUBTS[doubt].isUndone) continue;
      // A bulk change would push out the files that agents have read.
      if (steps.length > MOST_FILES / 10 && !this.files.has(path)) continue;
      const readers = this.files.get(path) ?? new Map<string, string | null>();
      for (const reader of readers.keys()) if (reader !== id) readers.set(reader, agent);
      // An agent knows what it wrote.
      this.files.set(path, readers.set(id, readers.get(id) ?? null));
    }
  }

  /** What to tell a session that is about to edit these files. It is told of each change once. */
  takeWarning(session: Session, paths: readonly string[]): string | undefined {
    const authorOf = (path: string) => this.files.get(path)?.get(session.id);
    const stale = [...new Set(paths)].filter(authorOf);
    if (stale.length === 0) return undefined;
    const names = new Set(stale.map((path) => JSON.stringify(authorOf(path)?.slice(0, AGENT_CHARACTERS))));
    this.read(session, stale);
    return visibleText(
      `Another agent (${[...names].join(', ')}) changed ${listPaths(stale, this.folders)} since you last read it. ` +
        'Read it again, and check that your edit keeps that change.',
    );
  }
}
