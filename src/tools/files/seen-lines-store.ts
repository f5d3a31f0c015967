import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { JsonFileStore } from '../../state/json-file-store';
import { savedLinesSchema, SeenLines } from './seen-lines';
import { WORKSPACE_STORES } from '../../state/stores';
import { orNothing } from '../../errors/caught';

/** Past this many, the files least recently seen are forgotten, and must be viewed again to be edited. */
export const MOST_REMEMBERED_LINES = 300_000;
/** What remembering a file costs, in lines, so that many small files are bounded too. */
const FILE_WEIGHT = 20;
const STORE_KEY = 'last';

const savedSchema = z.array(savedLinesSchema.extend({ sessionId: z.string(), address: z.string() }));

/**
 * The `SeenLines` of every session and file, in a bounded LRU that is saved for the next host. Failures to
 * save or load are ignored: an edit of lines that are not known to have been seen is only refused.
 */
export class SeenLinesStore {
  private readonly store: JsonFileStore<z.infer<typeof savedSchema>>;
  private readonly entries = new LRUCache<string, { sessionId: string; address: string; seen: SeenLines }>({
    maxSize: MOST_REMEMBERED_LINES,
    // The cache would refuse an entry past its total, and the file seen last must always be editable.
    sizeCalculation: ({ seen }) => Math.min(seen.size + FILE_WEIGHT, MOST_REMEMBERED_LINES),
  });
  private loaded = false;

  constructor(paths: WorkspacePaths) {
    this.store = new JsonFileStore(join(paths.state, WORKSPACE_STORES.seenLines), savedSchema);
  }

  of(sessionId: string, address: string): SeenLines {
    this.load();
    return this.entries.peek(keyOf(sessionId, address))?.seen ?? new SeenLines();
  }

  update<Result>(sessionId: string, address: string, change: (seen: SeenLines) => Result): Result {
    const seen = this.of(sessionId, address);
    const result = change(seen);
    this.keep(sessionId, address, seen);
    return result;
  }

  forget(sessionId: string): void {
    for (const [key, entry] of [...this.entries]) if (entry.sessionId === sessionId) this.entries.delete(key);
  }

  save(): void {
    if (this.entries.size === 0) return;
    const oldestFirst = [...this.entries.values()].reverse();
    const saved = oldestFirst.map(({ seen, ...owner }) => ({ ...owner, ...seen.save() }));
    orNothing(() => this.store.set(STORE_KEY, saved, { fsync: false }));
  }

  private load(): void {
    if (this.loaded) return;
    this.loaded = true;
    for (const saved of this.store.getIfReadable(STORE_KEY) ?? [])
      this.keep(saved.sessionId, saved.address, new SeenLines(saved));
  }

  private keep(sessionId: string, address: string, seen: SeenLines): void {
    this.entries.set(keyOf(sessionId, address), { sessionId, address, seen });
  }
}

function keyOf(sessionId: string, address: string): string {
  return `${sessionId}\0${address}`;
}
