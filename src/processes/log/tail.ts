import { lastBytes } from '../../text/byte-cuts';
import type { LogReader } from './reader';
import type { Track } from './segments';

/** Colour codes and progress bars shrink when cleaned, so more is read than will be shown. */
const READ_FACTOR = 8;
/** How much may be given up to start at the beginning of a line. */
const LONGEST_PARTIAL_LINE = 200;

interface End {
  text: string;
  /** `text` is all that was ever written. */
  whole: boolean;
  seen: number;
}

async function endOf(reader: LogReader, maxBytes: number): Promise<End> {
  const { start, bytes } = await reader.readEnd(maxBytes * READ_FACTOR);
  return { text: reader.text(bytes), whole: start === 0, seen: reader.size };
}

function fits({ text, whole }: End, maxBytes: number): boolean {
  return whole && Buffer.byteLength(text) <= maxBytes;
}

function fitted(maxBytes: number, end: End, name: string, heading = ''): string {
  const { text, seen } = end;
  if (fits(end, maxBytes - heading.length)) return heading + text;
  const marker = (kept: number) => `[${name} truncated: kept last ${kept} of ${seen} bytes]\n`;
  const cut = lastBytes(text, maxBytes - marker(maxBytes).length);
  const lineStart = cut.slice(0, Math.min(LONGEST_PARTIAL_LINE, cut.length - 1)).indexOf('\n') + 1;
  const kept = cut.length < text.length ? cut.slice(lineStart) : cut;
  return marker(Buffer.byteLength(kept)) + kept;
}

/**
 * The end of a log within `maxBytes`. All of it comes in the order it was written. When it does not fit,
 * stdout and stderr are shown separately and each gets at least half the room, so neither pushes out the other. They
 * are also shown separately when stderr alone is past `stderrBytes`, which is the most that it may take.
 */
export async function tailOf(
  open: (track: Track) => LogReader,
  maxBytes: number,
  stderrBytes: number,
): Promise<string> {
  const all = await endOf(open('all'), maxBytes);
  if (fits(all, Math.min(maxBytes, stderrBytes))) return all.text;
  // Each is read at once, before a flood can drop the segments that were listed.
  const stdout = await endOf(open('stdout'), maxBytes);
  const stderr = await endOf(open('stderr'), maxBytes);
  if (fits(all, maxBytes) && (stderrBytes >= maxBytes || fits(stderr, stderrBytes))) return all.text;
  if (stderr.seen === 0) return fitted(maxBytes, all, 'output');
  const stderrWithin = (room: number, end: End, heading?: string) =>
    fitted(Math.min(room, stderrBytes), end, 'stderr', heading);
  if (stdout.seen === 0) return stderrWithin(maxBytes, all);

  const room = maxBytes - 1;
  const stderrAtHalf = stderrWithin(Math.floor(room / 2), stderr, '[stderr]\n');
  const first = fitted(room - Buffer.byteLength(stderrAtHalf), stdout, 'stdout', '[stdout]\n');
  const second = stderrWithin(room - Buffer.byteLength(first), stderr, '[stderr]\n');
  return first + (first.endsWith('\n') ? '' : '\n') + second;
}
