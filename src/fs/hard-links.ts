import { lstat, readdir } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { isInside } from './paths';

/** What lies in these is a package's or git's, and often a link into a store that other projects share. */
const NOT_SEARCHED = /^(node_modules|\.git)$/;
const MOST_FILES = 100_000;

/** Undefined unless it is a file with several names. An inode's number may be too large for a double. */
async function linkedFileAt(path: string): Promise<{ id: string; names: number } | undefined> {
  const stats = await lstat(path, { bigint: true }).catch(() => undefined);
  if (!stats?.isFile() || stats.nlink < 2) return undefined;
  return { id: `${stats.dev} ${stats.ino}`, names: Number(stats.nlink) };
}

/**
 * Looks for the other names of hard-linked files. A write in place reaches them all, so it is safe only if none
 * lies in a package store, a backup or another project. The folders are read once, and only as far as is needed.
 */
export class HardLinks {
  private readonly found = new Map<string, number>();
  private readonly unread: Set<string>;
  private readonly queue: Iterator<string, undefined>;
  private files = 0;

  constructor(private readonly folders: readonly string[]) {
    this.unread = new Set(folders);
    this.queue = this.unread.values();
  }

  /** Whether the file has other names, and all its names are in the folders. */
  async areAllInside(path: string): Promise<boolean> {
    const isSearched = (folder: string) =>
      isInside(folder, path) &&
      !relative(folder, path)
        .split(sep)
        .some((name) => NOT_SEARCHED.test(name));
    const file = this.folders.some(isSearched) && (await linkedFileAt(path));
    if (!file) return false;
    while (this.found.get(file.id) !== file.names) {
      const { value: folder } = this.queue.next();
      if (folder === undefined || this.files > MOST_FILES) return false;
      await this.read(folder);
    }
    return true;
  }

  private async read(folder: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    for (const entry of entries)
      if (entry.isDirectory() && !NOT_SEARCHED.test(entry.name)) this.unread.add(join(folder, entry.name));
    const files = entries.filter((entry) => entry.isFile());
    this.files += files.length;
    for (const file of await Promise.all(files.map(({ name }) => linkedFileAt(join(folder, name)))))
      if (file) this.found.set(file.id, (this.found.get(file.id) ?? 0) + 1);
  }
}
