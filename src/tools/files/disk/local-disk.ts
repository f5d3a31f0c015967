import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { lstat, open, readlink, realpath, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isBinary, Lines } from '../text/lines';
import { scratchNames, type Disk, type Finder, type Measure } from './disk';
import { swapFile } from './local-swap';
import { orMissing } from '../../../fs/missing';
import { orNothing } from '../../../errors/caught';

const LF = 0x0a;
const CHUNK_BYTES = 256 * 1024;
/** A listing does not read a larger file just to count its lines. */
const MEASURED_BYTES = 8 * 1024 * 1024;
const MEASURING_SLICE_MS = 4;

export function localDisk(ripgrep: Finder, signal: AbortSignal): Disk {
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

    swap: (swap) => swapFile(swap, () => orMissing(digestOfFile(swap.path))),

    async readBack({ path, writeId }) {
      await rm(join(dirname(path), scratchNames(basename(path), writeId).temporary), { force: true });
      return orMissing(digestOfFile(path));
    },

    finder: () => Promise.resolve(ripgrep),
  };
}

/** Like `realpath`, but it also follows a dangling link, and takes a path whose end does not exist yet. */
export async function resolveLinks(path: string, hops = 0): Promise<string> {
  const real = await orMissing(realpath(path));
  if (real !== null) return real;
  if (hops > 40) throw new Error(`Too many symbolic links in ${path}`);
  if (dirname(path) === path) return path;
  const folder = await resolveLinks(dirname(path), hops);
  const own = join(folder, basename(path));
  const isLink = (await orMissing(lstat(own)))?.isSymbolicLink();
  return isLink ? resolveLinks(resolve(folder, await readlink(own)), hops + 1) : own;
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
