import { hashLine, lineId } from './line-id';

const LF = 0x0a;
const CR = 0x0d;
const BOM = Buffer.from('\uFEFF');

/** As in git, a file is binary if it has a NUL this near its start. */
const SNIFF_BYTES = 8000;

export type LineEnding = '\n' | '\r\n' | '';

/** Lines `first` to `last`, counted from 1. It is empty when `last` is `first - 1`. */
export interface Span {
  readonly first: number;
  readonly last: number;
}

/** A file's bytes, seen as lines. Nothing is decoded, so an edit keeps every byte that it does not name. */
export class Lines {
  readonly count: number;
  /** Where each line starts, and then where the last one ends. A BOM belongs to no line. */
  private readonly starts: number[];

  /** `atStart` is false for bytes from the middle of a file, where there can be no BOM. */
  constructor(
    readonly bytes: Buffer,
    atStart = true,
  ) {
    let start = atStart && BOM.equals(bytes.subarray(0, BOM.length)) ? BOM.length : 0;
    this.starts = [start];
    while (start < bytes.length) {
      start = bytes.indexOf(LF, start) + 1 || bytes.length;
      this.starts.push(start);
    }
    this.count = this.starts.length - 1;
  }

  /** The byte offset of a line. For the line after the last, the end of the file. */
  start(line: number): number {
    return this.starts[line - 1] ?? this.bytes.length;
  }

  /** The line that holds a byte offset. */
  lineAt(offset: number): number {
    let [low, high] = [1, this.count];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.start(middle) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** A span's bytes, with their line endings. */
  slice({ first, last }: Span): Buffer {
    return this.bytes.subarray(this.start(first), this.start(last + 1));
  }

  /** One line, without its ending. */
  text(line: number): Buffer {
    return this.bytes.subarray(this.start(line), this.start(line + 1) - this.ending(line).length);
  }

  ending(line: number): LineEnding {
    const end = this.start(line + 1);
    if (line < 1 || line > this.count || this.bytes[end - 1] !== LF) return '';
    return this.bytes[end - 2] === CR ? '\r\n' : '\n';
  }

  /** The ending for new lines that go at or beside this one. */
  endingNear(line: number): LineEnding {
    return this.ending(line) || this.ending(line - 1) || this.ending(1) || '\n';
  }

  hash(line: number): number {
    return hashLine(this.text(line));
  }

  id(line: number): string {
    return lineId(line, this.hash(line));
  }

  /** A span, widened by a margin and held within the file. */
  around({ first, last }: Span, margin: number): Span {
    return { first: Math.max(1, first - margin), last: Math.min(this.count, last + margin) };
  }
}

export function lineCount({ first, last }: Span): number {
  return last - first + 1;
}

export function numbersOf(span: Span): number[] {
  return Array.from({ length: lineCount(span) }, (_, index) => span.first + index);
}

export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, SNIFF_BYTES).includes(0);
}

/** The lines of text that an agent wrote. A final newline ends the last line; it does not add one. */
export function splitContent(content: string): Buffer[] {
  if (content === '') return [];
  return content
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .map((line) => Buffer.from(line));
}
