import { existsSync, realpathSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';
import { changeTimeOf, FINE_TICK_MS, mayChangeUnseen } from '../fs/file-times';
import { statOrUndefined } from '../fs/missing';

// A save is often several steps: truncate and write, or unlink and rename.
const SETTLE_MS = 50;

/**
 * Reports changes to files, and to what folders contain. They need not exist yet. It watches the folder
 * around each, since an atomic save replaces a file, and also the one that a symlink leads to.
 */
export class FileWatch {
  /** The files that the system would not let it watch, and why. */
  readonly failures = new Map<string, string>();
  private watchers: FSWatcher[] = [];
  private stamps: (string | undefined)[] = [];
  private closed = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly files: readonly string[],
    private readonly onChange: () => void,
  ) {
    this.arm();
  }

  /**
   * Reports a change now, at the cost of one stat for each file. A watcher's event comes a moment late,
   * and never comes if a folder further up was replaced.
   */
  check(): void {
    const stamps = this.files.map(stampOf);
    const changed = stamps.filter((stamp, index) => stamp !== this.stamps[index]);
    if (changed.length === 0 || this.closed) return;
    // A file that has just gone or been emptied may be in the middle of a save. This happens seldom.
    if (changed.includes(undefined)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SETTLE_MS);
    this.report();
  }

  close(): void {
    this.closed = true;
    this.disarm();
  }

  private report(): void {
    this.arm();
    this.onChange();
  }

  private disarm(): void {
    clearTimeout(this.timer);
    for (const watcher of this.watchers.splice(0)) watcher.close();
  }

  private arm(): void {
    this.disarm();
    this.failures.clear();
    for (const file of this.files) {
      try {
        this.watchEntry(file);
        if (existsSync(file) && realpathSync(file) !== file) this.watchEntry(realpathSync(file));
        if (statOrUndefined(file)?.isDirectory()) this.watchFolder(file, () => true);
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if (code === 'ENOENT') this.schedule();
        else this.failures.set(file, message);
      }
    }
    this.stamps = this.files.map(stampOf);
  }

  private watchEntry(entry: string): void {
    const folder = dirname(entry);
    if (folder !== entry && !existsSync(folder)) {
      this.watchEntry(folder);
      // The folder may have appeared before its parent was being watched.
      if (!existsSync(folder)) return;
    }
    // A folder that is moved or deleted reports its own name.
    this.watchFolder(folder, (name) => name === basename(entry) || name === basename(folder));
  }

  private watchFolder(folder: string, matters: (name: string) => boolean): void {
    const watcher = watch(folder, { persistent: false }, (_, name) => {
      if (name === null || matters(name)) this.schedule();
    });
    this.watchers.push(watcher.on('error', () => this.schedule()));
  }

  private schedule(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.report(), SETTLE_MS).unref();
  }
}

/** Changes whenever the file does. Undefined if it is missing or empty. */
function stampOf(file: string): string | undefined {
  const stats = statOrUndefined(file);
  if (!stats || (stats.size === 0 && stats.isFile())) return undefined;
  if (mayChangeUnseen(stats, FINE_TICK_MS)) return `unsettled ${performance.now()}`;
  return `${stats.ino} ${stats.size} ${changeTimeOf(stats)}`;
}
