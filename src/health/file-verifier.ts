import { createHash } from 'node:crypto';
import { createReadStream, statSync, type BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Finding } from './finding';
import { Unrunnable } from './template';
import { orNothing } from '../errors/caught';
import { orMissing } from '../fs/missing';

export interface FileExpectation {
  path: string;
  sha256?: string;
  contains?: string;
  /** The file's stamp before the call. If it still has it, the call did not produce it. */
  staleStamp?: string;
  /** If the file is older than this, it says nothing about the call. */
  since?: number;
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
  if (stampOf(stats) === expected.staleStamp) return { fault: 'the file is left from an earlier run' };
  if (Number(stats.ctimeMs) < (expected.since ?? 0) - FILE_CLOCK_LAG_MS) {
    throw new Unrunnable('the file is older than the call');
  }
  if (expected.sha256 === undefined && expected.contains === undefined) return {};
  if (!stats.isFile()) return { fault: 'it is not a regular file' };

  const hash = createHash('sha256');
  const needle = Buffer.from(expected.contains ?? '');
  let found = needle.length === 0;
  let carried = Buffer.alloc(0);
  for await (const chunk of createReadStream(expected.path, { signal }) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    if (found) continue;
    const window = Buffer.concat([carried, chunk]);
    found = window.includes(needle);
    carried = window.subarray(-needle.length);
  }
  const digest = hash.digest('hex');
  if (digest !== (expected.sha256?.toLowerCase() ?? digest))
    return { fault: 'the file has another hash', digest };
  return found ? { digest } : { fault: 'the file lacks the expected text', digest };
}
