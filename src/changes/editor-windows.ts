import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { orNothing } from '../errors/caught';
import { isSamePath } from '../fs/paths';
import { identify, isRunning } from '../processes/process-table';
import { SealedFileStore } from '../secrets/sealed-file-store';
import { HOME_STORES } from '../state/stores';
import { DAY_MS } from '../time/units';

const MOST_SAVES = 500;
/** A command that began before a window closed may still be running. */
const CLOSED_WINDOW_MS = DAY_MS;

const windowSchema = z.object({
  process: z.object({ pid: z.number(), started: z.number() }),
  unsaved: z.array(z.string()),
  /** Each path with the time of its latest save, oldest first. */
  saved: z.array(z.tuple([z.string(), z.number()])),
});

type WindowState = z.infer<typeof windowSchema>;

const storeIn = (home: string) =>
  new SealedFileStore(join(home, HOME_STORES.editorWindows), windowSchema, home);

function statesIn(store: SealedFileStore<WindowState>): (WindowState & { key: string })[] {
  return (orNothing(() => store.keys()) ?? []).flatMap((key) => {
    const state = store.getIfReadable(key);
    return state ? { ...state, key } : [];
  });
}

/** What the user does to files in any window, whichever workspace it has open and whoever is the host. */
export class EditorWindows {
  private readonly store: SealedFileStore<WindowState>;

  constructor(home: string) {
    this.store = storeIn(home);
  }

  isUnsaved(path: string): boolean {
    return statesIn(this.store).some(
      ({ unsaved, process }) => unsaved.some((each) => isSamePath(each, path)) && isRunning(process),
    );
  }

  savedSince(time: number): string[] {
    return statesIn(this.store).flatMap(({ saved }) =>
      saved.flatMap(([path, at]) => (at > time ? path : [])),
    );
  }
}

/** One window's entry in `EditorWindows`. */
export class WindowReport {
  private readonly key = randomUUID();
  private readonly store: SealedFileStore<WindowState>;
  private readonly state: WindowState = { process: identify(process.pid), unsaved: [], saved: [] };

  constructor(home: string) {
    this.store = storeIn(home);
    for (const { key, process, saved } of statesIn(this.store))
      if (!isRunning(process) && saved.every(([, at]) => at < Date.now() - CLOSED_WINDOW_MS))
        orNothing(() => this.store.delete(key));
  }

  saved(paths: readonly string[]): void {
    if (paths.length === 0) return;
    const earlier = this.state.saved.filter(([path]) => !paths.includes(path));
    const added = paths.map((path): [string, number] => [path, Date.now()]);
    this.state.saved = [...earlier, ...added].slice(-MOST_SAVES);
    this.write();
  }

  setUnsaved(paths: readonly string[]): void {
    if (paths.join('\0') === this.state.unsaved.join('\0')) return;
    this.state.unsaved = [...paths];
    this.write();
  }

  private write(): void {
    // A full disk must not disturb the user's typing.
    orNothing(() => this.store.set(this.key, this.state, { fsync: false }));
  }
}
