// How an undo reads and writes one path.
import { chmodSync, mkdirSync, rmdirSync, rmSync } from 'node:fs';
import { open, rename, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeInPlace } from '../../fs/in-place';
import { isRemote } from '../../fs/paths';
import { sha256 } from '../../text/sha256';
import type { Step } from '../change-set';
import { kindOf, readFile, statsOf, unreadVersion } from '../read-path';
import { contentId, hasSameContent, type Version } from '../version';

/** Files on SSH hosts, which only the file tools can reach. */
export interface RemoteFiles {
  read(address: string): Promise<{ bytes: Buffer; mode: number } | null>;
  /** Throws unless the file held `expected`, and now holds `content`. */
  write(address: string, expected: Buffer | null, content: Buffer | null, mode?: number): Promise<void>;
}

export interface UndoStep extends Step {
  /** The file has other hard links, which are all in the workspace and change with it. */
  readonly isInPlace?: boolean;
}

/** The same for each attempt, so that what a killed host left is found again. */
export const temporaryFor = (path: string) =>
  join(dirname(path), `.callkeeper-${sha256(path).slice(0, 16)}.tmp`);

/** The file or link that stands where a folder above this path should be. Nothing is read or written through it. */
export function obstacleAbove(path: string): string | undefined {
  const folder = dirname(path);
  if (folder === path || isRemote(path)) return undefined;
  const stats = statsOf(folder);
  return obstacleAbove(folder) ?? (stats && !stats.isDirectory() ? folder : undefined);
}

/** Whether `file` is still at `from`, and nothing is in the way at `to`. */
export function canMove(from: string, to: string, file: Version | null): boolean {
  const stats = statsOf(from);
  const isThere = stats?.isFile() === true && hasSameContent(unreadVersion(from, 'file', stats), file);
  return isThere && statsOf(to) === null && !obstacleAbove(from) && !obstacleAbove(to);
}

export class UndoFiles {
  constructor(
    private readonly remote: RemoteFiles,
    private readonly maxBytes: () => number,
  ) {}

  /** A file comes with its `bytes`, unless it is too large or unreadable. */
  async read(path: string): Promise<Version | null> {
    if (isRemote(path)) {
      const file = await this.remote.read(path);
      return file && { kind: 'file', size: file.bytes.length, id: contentId(file.bytes), ...file };
    }
    const stats = obstacleAbove(path) ? null : statsOf(path);
    if (stats === null) return null;
    const kind = stats && kindOf(stats);
    if (!kind)
      throw new Error(stats ? 'it is now a device, a pipe or a socket' : 'its folder cannot be read');
    const isRead = kind === 'file' && stats.size <= this.maxBytes();
    const bytes = isRead ? (await readFile(path, stats.size))?.bytes : undefined;
    return { ...unreadVersion(path, kind, stats), ...(bytes && { bytes, id: contentId(bytes) }) };
  }

  /** A file or a link takes its place in one rename, unless `isInPlace`. A folder must be empty before it is replaced. */
  async write({ path, after: wanted, isInPlace }: UndoStep, now: Version | null): Promise<void> {
    if (isRemote(path))
      return this.remote.write(path, now?.bytes ?? null, wanted?.bytes ?? null, wanted?.mode);
    // Hard links share their mode too.
    const isShared = !isInPlace && wanted?.bytes !== undefined && (statsOf(path)?.nlink ?? 0) > 1;
    if (wanted && now?.kind === wanted.kind && now.id === wanted.id && wanted.kind !== 'link' && !isShared)
      return void (wanted.mode !== undefined && chmodSync(path, wanted.mode));
    if (now?.kind === 'folder') rmdirSync(path);
    else if (now && (!wanted || wanted.kind === 'folder')) rmSync(path);
    if (!wanted) return;
    mkdirSync(wanted.kind === 'folder' ? path : dirname(path), { recursive: true });
    if (wanted.kind === 'folder') return;

    const temporary = temporaryFor(path);
    await rm(temporary, { force: true });
    try {
      if (wanted.kind === 'link') await symlink(wanted.id ?? '', temporary);
      else await writeNew(temporary, wanted, path);
      const stats = statsOf(path);
      if (!now && stats) throw new Error('it was created meanwhile');
      if (!isInPlace || !stats?.isFile() || !wanted.bytes) return await rename(temporary, path);
      const mode = stats.mode & 0o7777;
      if (!(mode & 0o200)) chmodSync(path, mode | 0o200);
      await writeInPlace(path, wanted.bytes);
      if (!(mode & 0o200) || (wanted.mode ?? mode) !== mode) chmodSync(path, wanted.mode ?? mode);
    } finally {
      await rm(temporary, { force: true });
    }
  }

  async move(from: string, to: string, file: Version | null): Promise<void> {
    if (!canMove(from, to, file)) throw new Error('it changed meanwhile');
    mkdirSync(dirname(to), { recursive: true });
    await rename(from, to);
  }
}

async function writeNew(temporary: string, { bytes, mode }: Version, replaced: string): Promise<void> {
  if (!bytes) throw new Error('its content is not at hand');
  const file = await open(temporary, 'wx', mode === undefined ? 0o666 : 0o600);
  try {
    await file.writeFile(bytes);
    const owner = statsOf(replaced);
    // Only root can give a file away.
    if (owner) await file.chown(owner.uid, owner.gid).catch(() => undefined);
    if (mode !== undefined) await file.chmod(mode);
  } finally {
    await file.close();
  }
}
