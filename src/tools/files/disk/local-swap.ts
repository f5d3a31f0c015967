import { constants, type Stats } from 'node:fs';
import { access, mkdir, open, rename, rm, rmdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { scratchNames, STALE_LOCK_SECONDS, type Digest, type Swap, type SwapResult } from './disk';
import { orMissing } from '../../../fs/missing';

/**
 * Writes beside the file, compares, and renames. The comparison comes last, after the slow part, so
 * that a program which takes no lock has the least time in which to be overwritten.
 */
export async function swapFile(swap: Swap, currentDigest: () => Promise<Digest>): Promise<SwapResult | null> {
  const { path, expected, content, mode, writeId } = swap;
  const names = scratchNames(basename(path), writeId);
  const temporary = join(dirname(path), names.temporary);
  const original = await orMissing(stat(path));
  // A rename would replace a read-only file without complaint.
  if (original) await access(path, constants.W_OK);
  await mkdir(dirname(path), { recursive: true });
  try {
    if (content) await writeLike(temporary, content, original?.mode ?? mode, original);
    return await withLock(join(dirname(path), names.lock), async () => {
      if ((await currentDigest()) !== expected) return null;
      await (content ? rename(temporary, path) : rm(path));
      return { digest: await currentDigest().catch(() => undefined) };
    });
  } finally {
    await rm(temporary, { force: true });
  }
}

async function writeLike(path: string, content: Buffer, mode: number | undefined, owner: Stats | null) {
  const file = await open(path, 'wx', mode === undefined ? 0o666 : 0o600);
  try {
    await file.writeFile(content);
    // Only root can give a file away; anyone else may still be able to keep its group.
    if (owner)
      await file.chown(owner.uid, owner.gid).catch(() => file.chown(-1, owner.gid).catch(() => undefined));
    if (mode !== undefined) await file.chmod(mode);
    await file.sync();
  } finally {
    await file.close();
  }
}

async function withLock<Result>(lock: string, work: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      await mkdir(lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      const held = await orMissing(stat(lock));
      if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_LOCK_SECONDS * 1000)
        await orMissing(rmdir(lock));
      else await delay(10);
    }
  }
  try {
    return await work();
  } finally {
    await orMissing(rmdir(lock));
  }
}
