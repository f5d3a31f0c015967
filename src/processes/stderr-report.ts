import { firstBytes, lastBytes } from '../text/byte-cuts';
import { cleanText } from '../text/clean-text';
import type { Retain, Sample } from './retention';

/** How reading a stream ended. */
export type StreamEnd =
  /** The stream closed, and all of it was read. */
  | 'eof'
  /** The call ended while the helper, and so the stream, lives on. */
  | 'open'
  /** The process ended, but a descendant kept the pipe open past the wait for it. */
  | 'held_open'
  /** Reading failed. */
  | 'error';

/** What a call's record says about stderr. The names are those of `callkeeper log --json`. */
export interface StderrReport {
  stderr_bytes_seen: number;
  stderr_bytes_retained: number;
  stderr_truncated: boolean;
  /** The retained text, opening with our marker if it was truncated. */
  stderr: string;
  stderr_kept: 'tail' | 'head' | 'both';
  /** SHA-256 of the discarded bytes, in order. Null if none were discarded. */
  stderr_discarded_sha256: string | null;
  /** Other calls ran on the same helper meanwhile, so some of this may be theirs. */
  stderr_shared: boolean;
  stream_end: StreamEnd;
  debug: boolean;
}

/** The stderr of a helper's call that is still running. */
export interface LiveStderr {
  /** What is retained of it, with secrets masked. */
  soFar(): string;
  /** They are given each further chunk, unmasked. */
  readonly followers: Set<(chunk: Buffer) => void>;
}

export type Mask = (text: string) => string;

const GAP = '\n[stderr truncated: the middle is missing here]\n';
const OPENING_MARKER = /^\[stderr truncated: .*\n/;

function marker(retain: Retain, headBytes: number, tailBytes: number, seen: number): string {
  const kept = {
    tail: `last ${tailBytes}`,
    head: `first ${headBytes}`,
    both: `first ${headBytes} and last ${tailBytes}`,
  }[retain];
  return `[stderr truncated: kept ${kept} of ${seen} bytes]\n`;
}

function joinEnds(retain: Retain, head: string, tail: string): string {
  return head + (retain === 'both' ? GAP : '') + tail;
}

/**
 * Masks one kept end together with the discarded text beside it, then takes that text off again. A secret
 * that the cut split is recognised whole, and its mask stays on the kept side.
 */
function maskAtCut(kept: string, beside: string, side: 'before' | 'after', mask: Mask): string {
  if (kept === '') return '';
  const context = mask(beside);
  const whole = mask(side === 'before' ? beside + kept : kept + beside);
  const place = (count: number) => (side === 'before' ? count : -1 - count);
  let same = 0;
  while (same < context.length && whole.at(place(same)) === context.at(place(same))) same++;
  return side === 'before' ? whole.slice(same) : whole.slice(0, whole.length - same);
}

function textOf({ retain, seen, head, tail, afterHead, beforeTail }: Sample, mask: Mask): string {
  if (seen === 0) return '';
  const decode = (bytes: Buffer) => cleanText(bytes.toString());
  if (head.length + tail.length === seen) return mask(decode(Buffer.concat([head, tail])));
  const start = maskAtCut(decode(head), decode(afterHead), 'after', mask);
  const end = maskAtCut(decode(tail), decode(beforeTail), 'before', mask);
  return marker(retain, head.length, tail.length, seen) + joinEnds(retain, start, end);
}

export function stderrReport(
  sample: Sample,
  circumstances: { streamEnd: StreamEnd; shared: boolean; debug: boolean },
  mask: Mask,
): StderrReport {
  const retained = sample.head.length + sample.tail.length;
  return {
    stderr_bytes_seen: sample.seen,
    stderr_bytes_retained: retained,
    stderr_truncated: retained < sample.seen,
    stderr: textOf(sample, mask),
    stderr_kept: sample.retain,
    stderr_discarded_sha256: sample.discardedSha256,
    stderr_shared: circumstances.shared,
    stream_end: circumstances.streamEnd,
    debug: circumstances.debug,
  };
}

/** The report's text within `maxBytes`, marker included, cut at the same ends as the report. */
export function stderrExcerpt(report: StderrReport, maxBytes: number): string {
  const { stderr, stderr_kept: retain, stderr_bytes_seen: seen } = report;
  if (Buffer.byteLength(stderr) <= maxBytes) return stderr;
  const [start = '', end = start] = stderr.replace(OPENING_MARKER, '').split(GAP);
  const framing = marker(retain, maxBytes, maxBytes, seen) + joinEnds(retain, '', '');
  const room = Math.max(0, maxBytes - framing.length);
  const headRoom = { tail: 0, head: room, both: Math.floor(room / 2) }[retain];
  const [head, tail] = [firstBytes(start, headRoom), lastBytes(end, room - headRoom)];
  const opening = marker(retain, Buffer.byteLength(head), Buffer.byteLength(tail), seen);
  return firstBytes(opening + joinEnds(retain, head, tail), maxBytes);
}
