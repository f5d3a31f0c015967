import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isInside } from '../../fs/paths';
import { type Disk } from '../disk';
import { textOf, type Repository } from './repository';

const MAX_INDEX_BYTES = 32 * 1024 * 1024;
const MAX_HASHED_BYTES = 1024 * 1024;
const SUBMODULE_MODE = Buffer.from([0, 0, 0xe0, 0]);

export interface TrackedFile {
  readonly path: string;
  readonly isSubmodule: boolean;
  readonly size: number;
  readonly modifiedMs: number;
  readonly hash: Buffer;
}

/** The entries of a split index lie in two files. */
const isSplit = (gitFolder: string, disk: Disk) =>
  disk.entries(gitFolder).some(({ name }) => name.startsWith('sharedindex.'));

function readIndex({ gitFolder }: Repository, disk: Disk): Buffer | undefined {
  if (isSplit(gitFolder, disk)) return undefined;
  return disk.read(join(gitFolder, 'index'), MAX_INDEX_BYTES) ?? Buffer.alloc(0);
}

/**
 * Reads versions 2 to 4 of gitformat-index(5). Asking git would run the very config that is in doubt. It ends
 * with undefined if the rest cannot be read.
 */
function* entriesOf(bytes: Buffer, repository: Repository, disk: Disk): Generator<TrackedFile | undefined> {
  if (bytes.length < 12) return;
  const config = textOf(join(repository.commonFolder, 'config'), disk) ?? '';
  const hashLength = /objectformat ?= ?sha256/i.test(config) ? 32 : 20;
  const compressed = bytes.readUInt32BE(4) === 4;
  let name: Buffer = Buffer.alloc(0);
  for (let count = bytes.readUInt32BE(8), start = 12; count > 0; count--) {
    const flagsAt = start + 40 + hashLength;
    if (flagsAt + 4 > bytes.length || !disk.spend(0.2)) return void (yield undefined);
    let at = flagsAt + (bytes.readUInt16BE(flagsAt) & 0x4000 ? 4 : 2);
    let dropped = compressed ? -1 : name.length;
    for (let more = compressed; more; at++) {
      dropped = (dropped + 1) * 128 + ((bytes[at] ?? 0) & 0x7f);
      more = (bytes[at] ?? 0) >= 0x80;
    }
    const end = bytes.indexOf(0, at);
    if (end < 0) return void (yield undefined);
    name = Buffer.concat([name.subarray(0, Math.max(0, name.length - dropped)), bytes.subarray(at, end)]);
    yield {
      path: join(repository.root, name.toString()),
      isSubmodule: bytes.readUInt32BE(start + 24) >> 12 === 0xe,
      size: bytes.readUInt32BE(start + 36),
      modifiedMs: bytes.readUInt32BE(start + 8) * 1000 + bytes.readUInt32BE(start + 12) / 1e6,
      hash: bytes.subarray(start + 40, flagsAt),
    };
    start = compressed ? end + 1 : start + ((end - start + 8) & ~7);
  }
}

function parseIndex(bytes: Buffer, repository: Repository, disk: Disk): TrackedFile[] | undefined {
  const files = [...entriesOf(bytes, repository, disk)];
  return files.every((file) => file !== undefined) ? files : undefined;
}

/** One at a time, and as far as the index can be read. Reading it does not block. */
export async function eachTrackedFile(
  repository: Repository,
  disk: Disk,
): Promise<Iterable<TrackedFile | undefined>> {
  const index = join(repository.gitFolder, 'index');
  const stats = disk.stat(index);
  if (!stats?.isFile() || stats.size > MAX_INDEX_BYTES || isSplit(repository.gitFolder, disk)) return [];
  return entriesOf(await readFile(index).catch(() => Buffer.alloc(0)), repository, disk);
}

/** Undefined if the index cannot be read. */
export function trackedFiles(repository: Repository, disk: Disk): TrackedFile[] | undefined {
  const bytes = readIndex(repository, disk);
  return bytes && parseIndex(bytes, repository, disk);
}

export function submodulePaths(repository: Repository, disk: Disk): string[] | undefined {
  const bytes = readIndex(repository, disk);
  // Most indexes have none, and a search of the bytes is far quicker than parsing them.
  if (bytes && !bytes.includes(SUBMODULE_MODE)) return [];
  const files = bytes && parseIndex(bytes, repository, disk);
  return files?.filter(({ isSubmodule }) => isSubmodule).map(({ path }) => path);
}

/** How many tracked files at or below these paths differ from the index. Undefined if that is not known. */
export function countModified(
  repository: Repository,
  paths: readonly string[],
  disk: Disk,
): number | undefined {
  const modified = trackedFiles(repository, disk)?.filter(({ path, isSubmodule, size, modifiedMs, hash }) => {
    if (isSubmodule || !disk.spend(0) || !paths.some((each) => isInside(each, path))) return false;
    const now = disk.lstat(path);
    if (now?.size !== size) return true;
    if (Math.abs(now.mtimeMs - modifiedMs) < 0.01) return false;
    const bytes = size <= MAX_HASHED_BYTES ? disk.read(path, MAX_HASHED_BYTES) : undefined;
    const blob = createHash(hash.length === 32 ? 'sha256' : 'sha1').update(`blob ${size}\0`);
    return !bytes || !blob.update(bytes).digest().equals(hash);
  });
  return disk.exhausted ? undefined : modified?.length;
}
