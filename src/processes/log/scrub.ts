import { closeSync, fstatSync, futimesSync, openSync, readSync, writeSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { isMissing } from '../../fs/missing';
import type { SecretFinder } from '../../secrets/secret-finder';
import { LogCipher } from './cipher';
import { SUBSTITUTE } from './concealer';
import { segmentsOf, type Segment, type Track } from './segments';

const TRACKS: readonly Track[] = ['all', 'stdout', 'stderr'];
const BYTES_PER_TURN = 256 * 1024;

interface StoredTrack {
  segments: Segment[];
  track: Track;
  /** Undefined for a plain log. */
  cipher: LogCipher | undefined;
}

/** Overwrites the secrets in a log that was written before they were known. The finder must be one for `latin1`. */
export async function scrubLog(folder: string, home: string, finder: SecretFinder): Promise<void> {
  for (const track of TRACKS) {
    const segments = segmentsOf(folder, track);
    const cipher = segments[0]?.isEncrypted ? LogCipher.open(folder, home) : undefined;
    const stored = { segments, track, cipher };
    for (const segment of segments) {
      for (let from = segment.start; from < segment.end; from += BYTES_PER_TURN) {
        const to = Math.min(from + BYTES_PER_TURN, segment.end);
        const offset = from - finder.margin;
        for (const [start, end] of finder.find(read(stored, offset, to + finder.margin)))
          if (offset + start >= from && offset + start < to) overwrite(stored, offset + start, offset + end);
        await nextTurn();
      }
    }
  }
}

/** What lies outside the log, or was dropped from it, reads as line breaks. */
function read({ segments, track, cipher }: StoredTrack, from: number, to: number): string {
  const bytes = Buffer.alloc(to - from, '\n');
  forEachPart(segments, from, to, (fd, position, offset, length) => {
    const part = bytes.subarray(offset - from, offset - from + length);
    readSync(fd, part, 0, length, position);
    cipher?.apply(track, offset, part).copy(part);
  });
  return bytes.toString('latin1');
}

/** Replaces a track's bytes with substitutes. Those that were dropped from it are skipped. */
export function overwrite({ segments, track, cipher }: StoredTrack, from: number, to: number): void {
  forEachPart(segments, from, to, (fd, position, offset, length) => {
    const substitutes = Buffer.alloc(length, SUBSTITUTE);
    // The time of the last write is the log's age.
    const { atime, mtime } = fstatSync(fd);
    writeSync(fd, cipher?.apply(track, offset, substitutes) ?? substitutes, 0, length, position);
    futimesSync(fd, atime, mtime);
  });
}

/** `position` counts within a segment's file, and `offset` within the track. */
function forEachPart(
  segments: Segment[],
  from: number,
  to: number,
  use: (fd: number, position: number, offset: number, length: number) => void,
): void {
  for (const { file, start, end } of segments.filter(({ start, end }) => start < to && end > from)) {
    let fd: number | undefined;
    try {
      fd = openSync(file, 'r+');
      const offset = Math.max(from, start);
      use(fd, offset - start, offset, Math.min(to, end) - offset);
    } catch (error) {
      // A running job may have dropped this segment since it was listed.
      if (!isMissing(error)) throw error;
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
}
