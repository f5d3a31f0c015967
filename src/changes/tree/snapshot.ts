import type { Copy, Version } from '../version';

/** Past this many files and folders, commands are not tracked: a scan would take seconds, and much memory. */
const MOST_ENTRIES = 300_000;
/** How many changes `history` reaches back. */
const MOST_HISTORY = 20_000;

/** A path as it was last seen. An ignored one is only watched for changes, and an ignored folder is not entered. */
export interface Entry extends Omit<Version, 'kind' | 'bytes'> {
  readonly path: string;
  kind: Version['kind'] | 'ignored';
  /** Its ctime. While that, its size and its mtime stay the same, it is not read again. -1 forces a reading. */
  changedAt: number;
  /** For a folder. Its `id` is the key of the ignore rules by which these were sorted. */
  children?: Map<string, Entry>;
}

/** At this time, a path was seen to have changed from the content with this signature. */
export type HistoryEntry = [at: number, path: string, signature: string | null];

/** Every entry is made here, with all its fields, which keeps the scan's loop fast. */
export function newEntry(path: string, kind: Entry['kind']): Entry {
  const children = kind === 'folder' ? new Map<string, Entry>() : undefined;
  const unread = { inode: undefined, id: undefined, copy: undefined, blob: undefined };
  return { path, kind, mode: undefined, size: 0, modifiedAt: undefined, changedAt: -1, children, ...unread };
}

export function versionOf(entry: Entry | undefined): Version | null {
  if (!entry || entry.kind === 'ignored') return null;
  const { kind, mode, size, modifiedAt, inode, id, copy, blob } = entry;
  return kind === 'folder'
    ? { kind, mode, size: 0 }
    : { kind, mode, size, modifiedAt, inode, id, copy, blob };
}

export function signatureOf(version: Version | null): string | null {
  if (!version || version.kind === 'folder') return null;
  return version.id ?? `${version.size}:${version.modifiedAt}`;
}

/** The workspace's files as they were last seen. */
export class Snapshot {
  readonly roots: readonly Entry[];
  readonly entries = new Map<string, Entry>();
  /** The paths whose entries changed since they were last written to disk. */
  readonly unsaved = new Set<string>();
  /** Files that await a copy. */
  readonly uncopied = new Set<Entry>();
  /** For each pack, the bytes in it that entries refer to. */
  readonly liveBytes = new Map<string, number>();
  totalLiveBytes = 0;
  /** Oldest first. It holds every change since `historySince`. */
  history: HistoryEntry[] = [];
  historySince = Infinity;
  /** When the last whole scan began. 0 until there has been one. */
  scannedAt = 0;

  constructor(folders: readonly string[]) {
    this.roots = [...new Set(folders)].map((folder) => newEntry(folder, 'folder'));
    for (const root of this.roots) this.entries.set(root.path, root);
  }

  add(folder: Entry, name: string, entry: Entry): void {
    if (this.entries.size >= MOST_ENTRIES)
      throw new Error(
        `the workspace has over ${MOST_ENTRIES.toLocaleString('en')} files that are not ignored`,
      );
    folder.children?.set(name, entry);
    this.entries.set(entry.path, entry);
  }

  /** What a folder holds must have been removed first. */
  remove(folder: Entry, name: string, entry: Entry): void {
    this.setCopy(entry, undefined);
    folder.children?.delete(name);
    this.entries.delete(entry.path);
    this.uncopied.delete(entry);
  }

  setCopy(entry: Entry, copy: Copy | undefined): void {
    this.count(entry, -1);
    entry.copy = copy;
    this.count(entry, 1);
    if (copy) entry.blob = undefined;
    if (copy) this.uncopied.delete(entry);
    this.unsaved.add(entry.path);
  }

  remember(change: HistoryEntry): void {
    this.history.push(change);
    if (this.history.length < MOST_HISTORY * 1.5) return;
    this.historySince = this.history.at(-MOST_HISTORY - 1)?.[0] ?? Infinity;
    this.history = this.history.slice(-MOST_HISTORY);
  }

  /** The files whose content is not what it was at that time. Null if the history does not reach back so far. */
  changedSince(time: number): string[] | null {
    if (time < this.historySince) return null;
    const then = new Map<string, string | null>();
    for (const [at, path, signature] of this.history)
      if (at > time && !then.has(path)) then.set(path, signature);
    const differs = (path: string) => then.get(path) !== signatureOf(versionOf(this.entries.get(path)));
    return [...then.keys()].filter(differs).sort();
  }

  /** A pack that a delta needs as its base counts one byte for it, which is enough to keep the pack. */
  private count({ copy }: Entry, sign: 1 | -1): void {
    if (!copy) return;
    const add = (pack: string, bytes: number) => {
      const live = (this.liveBytes.get(pack) ?? 0) + sign * bytes;
      if (live > 0) this.liveBytes.set(pack, live);
      else this.liveBytes.delete(pack);
      this.totalLiveBytes += sign * bytes;
    };
    add(copy.pack, copy.length);
    for (const base of copy.bases ?? []) add(base, 1);
  }
}
