import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  type Stats,
} from 'node:fs';
import { isOnForeignShare } from '../fs/shares';
import { orNothing } from '../errors/caught';
import type { ChangeStore } from './store/change-store';
import { contentId, type Version } from './version';

const NO_THROW = { throwIfNoEntry: false } as const;
/** A file may have become a link or a pipe since it was looked at. Windows has neither flag. */
const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

/** Null if nothing is there, and undefined if that cannot be told, as in a folder that may not be searched. */
export function statsOf(path: string): Stats | null | undefined {
  if (isOnForeignShare(path)) return undefined;
  try {
    return lstatSync(path, NO_THROW) ?? null;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOTDIR' ? null : undefined;
  }
}

/** Undefined for a device, a pipe or a socket. */
export function kindOf(stats: Stats): Version['kind'] | undefined {
  return stats.isFile()
    ? 'file'
    : stats.isDirectory()
      ? 'folder'
      : stats.isSymbolicLink()
        ? 'link'
        : undefined;
}

/** What is known of a path without opening it. */
export function unreadVersion(path: string, kind: Version['kind'], stats: Stats): Version {
  if (kind === 'link') return { kind, size: stats.size, id: orNothing(() => readlinkSync(path)) };
  return { kind, mode: stats.mode & 0o7777, size: stats.size, modifiedAt: stats.mtimeMs };
}

/** A file's bytes, with its stats as they were once it had been read. Undefined if it is too large or unreadable. */
export function readFile(path: string, maxBytes: number): { bytes: Buffer; stats: Stats } | undefined {
  return orNothing(() => {
    const file = openSync(path, READ_FLAGS);
    try {
      const first = fstatSync(file);
      if (!first.isFile() || first.size > maxBytes) return undefined;
      return { bytes: readFileSync(file), stats: fstatSync(file) };
    } finally {
      closeSync(file);
    }
  });
}

interface Capture {
  readonly base?: Version | null;
  /** False leaves the file hashed, but not copied. */
  readonly copies?: boolean;
}

/** Reads a path, and copies a file to the store if it is small enough and there is room. */
export function capture(
  store: ChangeStore,
  path: string,
  stats: Stats,
  options: Capture = {},
): Version | null {
  const { base, copies = true } = options;
  const kind = kindOf(stats);
  if (!kind) return null;
  const unread = unreadVersion(path, kind, stats);
  const bytes = kind === 'file' ? readFile(path, store.folder.limits().undoFileBytes)?.bytes : undefined;
  if (!bytes) return unread;
  const id = contentId(bytes);
  if (base?.id === id && base.copy) return { ...unread, id, copy: base.copy };
  const copy = copies ? orNothing(() => store.keep(path, bytes, { base }).copy) : undefined;
  return { ...unread, id, copy };
}
