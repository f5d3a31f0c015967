import { readdirSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { LONGEST_ENTRY } from './entry';
import { WORKSPACE_STORES } from '../../state/stores';
import { orMissing } from '../../fs/missing';

const NAME = /^(\d{8})-([0-9a-f]{12})$/;
const SUFFIX = '.log';
const NEWLINE = 0x0a;
/** Small enough that working through one read never holds the event loop for long. */
const READ_BYTES = 64 * 1024;

export const journalFolder = (state: string) => join(state, WORKSPACE_STORES.journal);
export const segmentPath = (folder: string, segment: string) => join(folder, segment + SUFFIX);
const numberOf = (segment: string) => Number(NAME.exec(segment)?.[1] ?? 0);
export const writerOf = (segment: string) => NAME.exec(segment)?.[2];

/** Names sort in the order in which segments were begun, whatever the clock did. */
export function nextSegment(known: string[], writer: string): string {
  const last = known.reduce((highest, segment) => Math.max(highest, numberOf(segment)), 0);
  return `${String(last + 1).padStart(8, '0')}-${writer}`;
}

export function filesIn(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];
}

/** Oldest first. */
export function listSegments(folder: string): string[] {
  return filesIn(folder)
    .filter((name) => name.endsWith(SUFFIX))
    .map((name) => name.slice(0, -SUFFIX.length))
    .filter((name) => NAME.test(name));
}

export function sizeOf(folder: string, segment: string): number {
  return statSync(segmentPath(folder, segment), { throwIfNoEntry: false })?.size ?? 0;
}

export interface SegmentLine {
  bytes: Buffer;
  /** Where the next line starts. */
  end: number;
  /** False for a last line with no newline, and for one too long to be an entry. Nothing follows either. */
  whole: boolean;
}

/** Reads a segment's lines in batches, in constant memory. A file that is not there has none. */
export async function* readLines(file: string, from = 0): AsyncGenerator<SegmentLine[]> {
  const handle = await orMissing(open(file));
  if (!handle) return;
  const chunks: AsyncIterable<Buffer> = handle.createReadStream({ start: from, highWaterMark: READ_BYTES });
  let parts: Buffer[] = [];
  let lineStart = from;
  let position = from;
  for await (const chunk of chunks) {
    const lines: SegmentLine[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      lineStart = position + end + 1;
      const bytes = Buffer.concat([...parts, chunk.subarray(start, end)]);
      lines.push({ bytes, end: lineStart, whole: true });
      parts = [];
    }
    if (start < chunk.length) parts.push(chunk.subarray(start));
    position += chunk.length;
    if (lines.length > 0) yield lines;
    if (position - lineStart > LONGEST_ENTRY) break;
  }
  if (parts.length > 0) yield [{ bytes: Buffer.concat(parts), end: position, whole: false }];
}
