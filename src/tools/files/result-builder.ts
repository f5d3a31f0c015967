import { firstBytes } from '../../text/byte-cuts';
import type { SeenLines } from './seen-lines';
import { cutLine } from './text/cut-line';
import { hashLine, lineId } from './text/line-id';
import type { Lines, Span } from './text/lines';

const NOTE_BYTES = 800;
/** Outside a plain view of a file, no one line may crowd out the rest. */
export const BRIEF_LINE_BYTES = 1000;

/**
 * The text of one result, held within a budget that leaves room for notes. Those go before the rows, since
 * some agents cut off the end of a long result.
 */
export class ResultBuilder {
  /** Bytes left for rows. */
  room: number;
  private readonly summary: string[] = [];
  private readonly rows: string[] = [];
  private readonly notes: string[] = [];

  constructor(private readonly maxBytes: number) {
    this.room = maxBytes - Math.min(NOTE_BYTES, Math.floor(maxBytes / 2));
  }

  /** Adds a row if it fits. */
  add(row: string): boolean {
    const bytes = Buffer.byteLength(row) + 1;
    if (bytes > this.room) return false;
    this.room -= bytes;
    this.rows.push(row);
    return true;
  }

  /** Adds a sentence that opens the result, shortened if need be. */
  say(sentence: string): void {
    if (this.add(firstBytes(sentence, this.room - 1))) this.summary.push(...this.rows.splice(-1));
  }

  note(sentence: string): void {
    this.notes.push(`[${sentence}]`);
  }

  /** Adds a line as `N:hash|text` if it fits, and remembers that the session saw it. */
  addLine(
    seen: SeenLines,
    line: number,
    text: Buffer,
    { mark = '', maxBytes = Infinity, from = 0 } = {},
  ): boolean {
    const hash = hashLine(text);
    const added = this.add(`${mark}${lineId(line, hash)}|${cutLine(text, from, maxBytes)}`);
    if (added) seen.record(line, hash);
    return added;
  }

  /** Adds spans of a file in order, with a gap between those that do not meet. Returns the first line left out. */
  addSpans(seen: SeenLines, lines: Lines, spans: readonly Span[]): number | undefined {
    let next = 0;
    for (const { first, last } of spans.toSorted((a, b) => a.first - b.first)) {
      if (next > 0 && first > next) this.add('...');
      for (next = Math.max(next, first); next <= last; next++) {
        if (!this.addLine(seen, next, lines.text(next), { maxBytes: BRIEF_LINE_BYTES })) return next;
      }
    }
    return undefined;
  }

  toString(): string {
    return firstBytes([...this.summary, ...this.notes, ...this.rows].join('\n'), this.maxBytes);
  }
}
