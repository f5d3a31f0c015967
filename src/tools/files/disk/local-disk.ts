import { createHash } from 'node:crypto';
import { constants, readFileSync, statSync, type Stats } from 'node:fs';
import { access, lstat, mkdir, open, rename, rm, rmdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import { HardLinks } from '../../../fs/hard-links';
import { mendInPlace, writeInPlace } from '../../../fs/in-place';
import { whenNotInUse } from '../../../fs/in-use';
import { resolveLinks } from '../../../fs/real-path';
import { isBinary, Lines } from '../text/lines';
import { scratchNames, STALE_LOCK_SECONDS, type Disk, type Finder, type Measure, type Swap } from './disk';
import { orMissing } from '../../../fs/missing';
import { orNothing } from '../../../errors/caught';

const LF = 0x0a;
const CHUNK_BYTES = 256 * 1024;
/** A listing does not read a larger file just to count its lines. */
const MEASURED_BYTES = 8 * 1024 * 1024;
const MEASURING_SLICE_MS = 4;

export function localDisk(workspace: readonly string[], ripgrep: Finder, signal: AbortSignal): Disk {
  return {
    async inspect(named) {
      const [path, own] = await Promise.all([resolveLinks(named), orMissing(lstat(named))]);
      const stats = await orMissing(stat(path));
      const kind = !stats ? 'missing' : stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'special';
      const isLink = own?.isSymbolicLink() ?? false;
      return { path, named, kind, isLink, size: stats?.size ?? 0, mode: (stats?.mode ?? 0) & 0o7777 };
    },

    async read(path, firstLine, maxBytes) {
      const parts: Buffer[] = [];
      let [toSkip, wanted] = [firstLine - 1, maxBytes];
      for await (const chunk of chunksOf(path, signal)) {
        let start = 0;
        while (toSkip > 0 && (start = chunk.indexOf(LF, start) + 1) > 0) toSkip--;
        if (toSkip > 0) continue;
        const part = Buffer.from(chunk.subarray(start, start + wanted));
        parts.push(part);
        wanted -= part.length;
        if (wanted === 0) break;
      }
      return Buffer.concat(parts);
    },

    async countLines(path) {
      let [count, open] = [0, false];
      for await (const chunk of chunksOf(path, signal)) {
        for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1)) count++;
        open = chunk.at(-1) !== LF;
      }
      return open ? count + 1 : count;
    },

    async measure(folder, files) {
      const measures: Measure[] = [];
      let lastYield = performance.now();
      for (const file of files) {
        measures.push(orNothing(() => measureFile(join(folder, file))) ?? 'unreadable');
        if (performance.now() - lastYield < MEASURING_SLICE_MS) continue;
        await nextTurn(undefined, { signal });
        lastYield = performance.now();
      }
      return measures;
    },

    swap: (swap) => swapFile(swap, workspace),

    async readBack({ path, writeId, original, content }) {
      const temporary = join(dirname(path), scratchNames(basename(path), writeId).temporary);
      if (original && content) await mendInPlace(path, temporary, original, content);
      await rm(temporary, { force: true });
      return orMissing(digestOfFile(path));
    },

    finder: () => Promise.resolve(ripgrep),
  };
}

async function digestOfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunksOf(path)) hash.update(chunk);
  return hash.digest('hex');
}

/** Every chunk is the same buffer, filled again, so that a large file leaves no garbage behind. */
async function* chunksOf(path: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const file = await open(path);
  try {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (;;) {
      const { bytesRead } = await file.read(buffer);
      if (bytesRead === 0) return;
      signal?.throwIfAborted();
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** Synchronous, since for a thousand small files the thread pool costs several times the reading. */
function measureFile(path: string): Measure {
  if (statSync(path).size > MEASURED_BYTES) return 'large';
  const bytes = readFileSync(path);
  return isBinary(bytes) ? 'binary' : new Lines(bytes).count;
}

/**
 * Writes beside the file, compares, and renames. The comparison comes last, after the slow part, so
 * that a program which takes no lock has the least time in which to be overwritten.
 */
async function swapFile({ path, expected, content, mode, writeId }: Swap, workspace: readonly string[]) {
  const names = scratchNames(basename(path), writeId);
  const temporary = join(dirname(path), names.temporary);
  const original = await orMissing(stat(path));
  // A rename would replace a read-only file without complaint.
  if (original) await access(path, constants.W_OK);
  const isLinked = content !== null && original !== null && original.nlink > 1;
  const isInPlace = isLinked && (await new HardLinks(workspace).areAllInside(path));
  await mkdir(dirname(path), { recursive: true });
  try {
    if (content) await writeLike(temporary, content, original?.mode ?? mode, original);
    const replace = async () => {
      if ((await orMissing(digestOfFile(path))) !== expected) return null;
      if (isInPlace) await writeInPlace(path, content);
      else await (content ? rename(temporary, path) : rm(path));
      const digest = await orMissing(digestOfFile(path)).catch(() => undefined);
      return { digest, isSplit: isLinked && !isInPlace };
    };
    return await withLock(join(dirname(path), names.lock), () => whenNotInUse(replace));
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
