import fs, { constants, lstatSync, readlinkSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { isOnForeignShare } from '../fs/shares';
import { orNothing } from '../errors/caught';
import type { ChangeStore } from './store/change-store';
import { contentId, type Version } from './version';

const NO_THROW = { throwIfNoEntry: false } as const;
/** A file may have become a link or a pipe since it was looked at. Windows has neither flag. */
const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

// For many small files these cost half of what file handles do.
const [open, fstat, read, close] = [
  promisify(fs.open),
  promisify(fs.fstat),
  promisify(fs.read),
  promisify(fs.close),
];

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
  return { kind, mode: stats.mode & 0o7777, size: stats.size, modifiedAt: stats.mtimeMs, inode: stats.ino };
}

/** The bytes of a file that had this size, with its stats once it had been read. Undefined if it is unreadable. */
export async function readFile(
  path: string,
  size: number,
): Promise<{ bytes: Buffer; stats: Stats } | undefined> {
  const file = await open(path, READ_FLAGS).catch(() => undefined);
  if (file === undefined) return undefined;
  try {
    const bytes = Buffer.allocUnsafeSlow(size);
    let length = 0;
    for (let more = 1; more > 0 && length < size; length += more)
      more = (await read(file, bytes, length, size - length, length)).bytesRead;
    const stats = await fstat(file);
    return stats.isFile() ? { bytes: bytes.subarray(0, length), stats } : undefined;
  } catch {
    return undefined;
  } finally {
    await close(file).catch(() => undefined);
  }
}

interface Capture {
  readonly base?: Version | null;
  /** False leaves the file hashed, but not copied. */
  readonly copies?: boolean;
}

/** Reads a path, and copies a file to the store if it is small enough and there is room. */
export async function capture(
  store: ChangeStore,
  path: string,
  stats: Stats,
  options: Capture = {},
): Promise<Version | null> {
  const { base, copies = true } = options;
  const kind = kindOf(stats);
  if (!kind) return null;
  const unread = unreadVersion(path, kind, stats);
  const isCopied = kind === 'file' && stats.size <= store.folder.limits().undoFileBytes;
  const bytes = isCopied ? (await readFile(path, stats.size))?.bytes : undefined;
  if (!bytes) return unread;
  const id = contentId(bytes);
  if (base?.id === id && base.copy) return { ...unread, id, copy: base.copy };
  const kept = copies ? await store.keep(path, bytes, { base }).catch(() => undefined) : undefined;
  return { ...unread, id, copy: kept?.copy };
}
