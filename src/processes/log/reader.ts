import { closeSync, openSync, read } from 'node:fs';
import { promisify } from 'node:util';
import { MASK } from '../../secrets/redaction';
import type { SecretFinder } from '../../secrets/secret-finder';
import { boundaryAfter, boundaryBefore } from '../../text/byte-cuts';
import { cleanText } from '../../text/clean-text';
import { LogCipher } from './cipher';
import { conceal, CONCEALED } from './concealer';
import { segmentsOf, type Segment, type Track } from './segments';
import { isMissing } from '../../fs/missing';

/** Consecutive bytes of a log, and the offset of the first. */
export interface LogSlice {
  start: number;
  bytes: Buffer;
}

const NEWLINE = 0x0a;

export function gapMarker(from: number, to: number): string {
  return `[output truncated: ${to - from} bytes were not kept here]\n`;
}

/** Opens the file synchronously: a flood deletes a segment within milliseconds, but an open file stays readable. */
async function readInto(target: Buffer, file: string, position: number): Promise<void> {
  const fd = openSync(file, 'r');
  await promisify(read)(fd, target, 0, target.length, position).finally(() => closeSync(fd));
}

/** One track of a log, as far as it had been written when this was made. */
export class LogReader {
  readonly size: number;
  private segments: Segment[];
  private cipher: LogCipher | undefined;

  constructor(
    private readonly folder: string,
    private readonly home: string,
    private readonly track: Track,
    private readonly secrets: () => SecretFinder,
  ) {
    this.segments = segmentsOf(folder, track);
    this.size = this.segments.at(-1)?.end ?? 0;
  }

  /** Up to `maxBytes` from `offset`, or from the next kept byte. It stops at a gap. */
  async read(offset: number, maxBytes: number): Promise<LogSlice> {
    const run = this.runs().find(({ end }) => end > offset);
    if (!run) return { start: Math.max(offset, this.size), bytes: Buffer.alloc(0) };
    const start = Math.max(offset, run.start);
    const end = Math.min(start + maxBytes, run.end);
    // The log may hold a secret that was learnt after it was printed. That is masked before any cut is made,
    // so that no choice of offset shows part of it.
    const finder = this.secrets();
    const { margin } = finder;
    const from = Math.max(run.start, start - margin);
    const bytes = await this.load(from, Math.min(run.end, end + margin));
    if (!bytes) return this.read(offset, maxBytes);
    conceal(bytes, finder);
    return { start, bytes: bytes.subarray(start - from, end - from) };
  }

  /** Like `read`, but it ends at the end of a line if it holds one, and never splits a character. */
  async readLines(offset: number, maxBytes: number): Promise<LogSlice> {
    const { start, bytes } = await this.read(offset, maxBytes + 1);
    const first = boundaryAfter(bytes, 0);
    const lastOfRun = bytes.length <= maxBytes;
    const end = lastOfRun
      ? bytes.length
      : bytes.lastIndexOf(NEWLINE, maxBytes - 1) + 1 || boundaryBefore(bytes, maxBytes);
    return { start: start + first, bytes: bytes.subarray(first, end) };
  }

  /** Up to `maxBytes` that end the track. */
  async readEnd(maxBytes: number): Promise<LogSlice> {
    const lastRun = this.runs().at(-1)?.start ?? 0;
    return this.readLines(Math.max(lastRun, this.size - maxBytes), maxBytes);
  }

  /** Bytes that were read, as text for a reader. */
  text(bytes: Buffer): string {
    return cleanText(bytes.toString().replace(CONCEALED, MASK));
  }

  /** The ranges of offsets that have no gap in them. */
  private runs(): { start: number; end: number }[] {
    const runs: { start: number; end: number }[] = [];
    for (const { start, end } of this.segments) {
      const last = runs.at(-1);
      if (last?.end === start) last.end = end;
      else runs.push({ start, end });
    }
    return runs;
  }

  /** Undefined if the writer has dropped one of the segments meanwhile. */
  private async load(from: number, to: number): Promise<Buffer | undefined> {
    const bytes = Buffer.alloc(to - from);
    const reads = this.segments
      .filter(({ start, end }) => start < to && end > from)
      .map(({ file, start, end }) => {
        const first = Math.max(from, start);
        return readInto(bytes.subarray(first - from, end - from), file, first - start);
      });
    try {
      await Promise.all(reads);
      if (!this.segments[0]?.isEncrypted) return bytes;
      return (this.cipher ??= LogCipher.open(this.folder, this.home)).apply(this.track, from, bytes);
    } catch (error) {
      if (!isMissing(error)) throw error;
      this.segments = segmentsOf(this.folder, this.track).filter(({ start }) => start < this.size);
      return undefined;
    }
  }
}
