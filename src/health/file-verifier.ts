import { createHash } from 'node:crypto';
import { createReadStream, statSync, type BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Finding } from './finding';
import { Unrunnable } from './template';
import { orNothing } from '../errors/caught';
import { latestChangeOf } from '../fs/file-times';
import { orMissing } from '../fs/missing';

export interface FileExpectation {
  path: string;
  sha256?: string;
  contains?: string;
  /** The file's stamp before the call. If it still has it, the call did not produce it. */
  staleStamp?: string;
}

// The kernel dates files by a clock that may lag the real one by a tick.
const FILE_CLOCK_LAG_MS = 20;

const stampOf = (stats: BigIntStats) => `${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`;

/** Changes whenever the file is written or replaced. */
export function fileStamp(path: string): string {
  return orNothing(() => stampOf(statSync(path, { bigint: true }))) ?? 'absent';
}

export async function verifyFile(expected: FileExpectation, signal: AbortSignal): Promise<Finding> {
  const stats = await orMissing(stat(expected.path, { bigint: true })).catch(
    ({ code }: NodeJS.ErrnoException) => {
      throw new Unrunnable(`the file cannot be read (${code})`);
    },
  );
  if (!stats) return { fault: 'the file is missing' };
  const times = { ctimeMs: Number(stats.ctimeNs / 1000n) / 1000, mtimeMs: Number(stats.mtimeMs) };
  const seen = { stamp: stampOf(stats), changedAt: latestChangeOf(times) + FILE_CLOCK_LAG_MS };
  if (seen.stamp === expected.staleStamp) return { fault: 'the file is left from an earlier run' };
  if (expected.sha256 === undefined && expected.contains === undefined) return seen;
  if (!stats.isFile()) return { fault: 'it is not a regular file' };

  const hash = createHash('sha256');
  const needle = Buffer.from(expected.contains ?? '');
  let matches = 0;
  let carried = Buffer.alloc(0);
  for await (const chunk of createReadStream(expected.path, { signal }) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    if (needle.length === 0) continue;
    const window = Buffer.concat([carried, chunk]);
    for (let at = window.indexOf(needle); at >= 0; at = window.indexOf(needle, at + 1)) matches++;
    carried = window.subarray(Math.max(0, window.length - needle.length + 1));
  }
  const read = { ...seen, digest: hash.digest('hex'), matches };
  if (read.digest !== (expected.sha256?.toLowerCase() ?? read.digest))
    return { ...read, fault: 'the file has another hash' };
  return matches > 0 || needle.length === 0 ? read : { ...read, fault: 'the file lacks the expected text' };
}
