import { isUtf8 } from 'node:buffer';
import { FileError } from '../file-error';
import type { Target } from '../locator';
import { plainCount } from '../../../text/counted';
import type { ResultBuilder } from '../result-builder';
import type { SeenLines } from '../seen-lines';
import { describeRef, tagOf, type LineRef } from '../text/line-id';
import { Lines, type Span } from '../text/lines';
import { firstBytes } from '../../../text/byte-cuts';

/** Room in a row for its id and the mark that says it was cut. */
const ROW_OVERHEAD_BYTES = 100;
const HEAD_BYTES = 128 * 1024;

export interface Range {
  readonly start?: LineRef;
  readonly end?: LineRef;
}

/** The lines that a range names. `total` is needed only if it counts from the end. */
export function spanOf({ start, end }: Range, total = Infinity): Span {
  const absolute = (line: number) => (line < 0 ? total + 1 + line : line);
  const span = { first: Math.max(1, absolute(start?.line ?? 1)), last: absolute(end?.line || Infinity) };
  if (span.last >= span.first) return span;
  throw new FileError(
    `The range is empty: it starts at line ${span.first} and ends at line ${span.last}. Correct start or end.`,
  );
}

export function countsFromEnd({ start, end }: Range): boolean {
  return (start?.line ?? 0) < 0 || (end?.line ?? 0) < 0;
}

/**
 * Opens a file for viewing. `head` is its first bytes, enough to tell text from binary. Most files fit in it,
 * and then it answers everything: over SSH, each read is a round trip.
 */
export async function openReader({ disk, path }: Target) {
  const head = await disk.read(path, 1, HEAD_BYTES);
  if (head.length === HEAD_BYTES) {
    return {
      head,
      read: (firstLine: number, maxBytes: number) => disk.read(path, firstLine, maxBytes),
      countLines: () => disk.countLines(path),
    };
  }
  const lines = new Lines(head);
  return {
    head,
    read: (firstLine: number, maxBytes: number) =>
      Promise.resolve(head.subarray(firstLine === 1 ? 0 : lines.start(firstLine)).subarray(0, maxBytes)),
    countLines: () => Promise.resolve(lines.count),
  };
}

/**
 * Reads a range, and returns a function that adds it to the result and marks it as seen. A file larger than
 * `wholeBytes` is not read to its end just to count it, and a longer line gets no id.
 */
export async function readFile(
  builder: ResultBuilder,
  { shown, size }: Target,
  reader: Awaited<ReturnType<typeof openReader>>,
  range: Range,
  wholeBytes: number,
): Promise<(seen: SeenLines) => void> {
  const counting = countsFromEnd(range) || size <= wholeBytes ? reader.countLines() : undefined;
  const span = spanOf(range, countsFromEnd(range) ? await counting : undefined);
  const fetch = async (maxBytes: number) => {
    const lines = new Lines(await reader.read(span.first, maxBytes), span.first === 1);
    const stopped = lines.bytes.length === maxBytes;
    return {
      lines,
      stopped,
      whole: stopped && lines.ending(lines.count) === '' ? lines.count - 1 : lines.count,
    };
  };
  const [total, attempt] = await Promise.all([counting, fetch(builder.room)]);
  const { lines, stopped, whole } =
    attempt.whole === 0 && attempt.stopped ? await fetch(wholeBytes + 1) : attempt;

  if (lines.count === 0 && span.first > 1) {
    const count = plainCount(total ?? (await reader.countLines()), 'line');
    throw new FileError(
      `${shown} has ${count}, so there is no line ${span.first}. Use a negative start to see its end.`,
    );
  }
  return (seen) => {
    if (lines.count === 0) return builder.say(`${shown} is empty: it has no lines.`);
    if (whole === 0) {
      builder.add(firstBytes(lines.text(1).toString('utf8', 0, builder.room), builder.room - 1));
      return builder.note(
        `Cut off: line ${span.first} is too long to be given an id. Use shell to read the rest of it.`,
      );
    }
    const wanted = Math.min(whole, span.last - span.first + 1);
    const add = (index: number, maxBytes?: number) =>
      builder.addLine(seen, span.first + index - 1, lines.text(index), { maxBytes });
    let added = 0;
    while (added < wanted && add(added + 1)) added++;
    if (added === 0 && add(1, Math.max(0, builder.room - ROW_OVERHEAD_BYTES))) {
      added = 1;
      builder.note('To see another part of that line, search the file with content.');
    }

    const last = span.first + added - 1;
    const of = total === undefined ? `a file of ${size} bytes` : total;
    if (last < Math.min(span.last, total ?? Infinity) && (added < lines.count || stopped)) {
      builder.note(
        `Cut off: showed lines ${span.first}-${last} of ${of}. View again with start ${last + 1} for the rest.`,
      );
    } else if (span.first > 1 || last !== total) {
      builder.note(`Lines ${span.first}-${last} of ${of}.`);
    }
    for (const ref of [range.start, range.end]) {
      const index = (ref?.line ?? 0) - span.first + 1;
      if (ref?.tag !== undefined && index <= added && tagOf(lines.hash(index)) !== ref.tag) {
        builder.note(`The id ${describeRef(ref)} is stale: another line has that number now.`);
      }
    }
    noteEncoding(builder, lines.slice({ first: 1, last: added }));
  };
}

function noteEncoding(builder: ResultBuilder, bytes: Buffer): void {
  if (!isUtf8(bytes))
    builder.note('Bytes that are not UTF-8 are shown as \uFFFD. An edit around them keeps them.');
  if (/\r(?!\n)/.test(bytes.toString('latin1')))
    builder.note('A carriage return on its own does not end a line here.');
}
