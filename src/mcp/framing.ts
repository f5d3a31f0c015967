import type { Writable } from 'node:stream';
import { asJson, asRequestId, tryParseJson } from '../json/values';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const EDGE_BYTES = 512;

export interface Oversize {
  readonly bytes: number;
  /** The message's JSON-RPC id, if it has one. */
  readonly id: string | number | undefined;
  /** It is a request or a notification, not a reply. */
  readonly hasMethod: boolean;
}

interface FramerOptions {
  readonly maxBytes: () => number;
  /** A line without its ending. Empty lines are skipped. */
  readonly onLine: (line: string) => void;
  /** Called once the line has ended, because its id may come last. */
  readonly onOversize: (message: Oversize) => void;
}

/** Splits a stream into lines in linear time. Of an oversize line it keeps both ends, to find its id. */
export class LineFramer {
  private pieces: Buffer[] = [];
  private bytes = 0;
  private edges: { head: Buffer; tail: Buffer } | undefined;

  constructor(private readonly options: FramerOptions) {}

  write(chunk: Buffer): void {
    let start = 0;
    for (let end; start < chunk.length && (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      if (this.bytes === 0 && end - start <= this.options.maxBytes()) {
        this.deliver(decodeLine(chunk, start, end));
      } else {
        this.add(chunk.subarray(start, end));
        this.endLine();
      }
    }
    if (start < chunk.length) this.add(chunk.subarray(start));
  }

  /** Delivers what was written since the last line ending. */
  endLine(): void {
    const { bytes, edges } = this;
    this.bytes = 0;
    this.edges = undefined;
    if (edges) return this.options.onOversize({ bytes, ...envelopeOf(edges.head, edges.tail) });
    this.deliver(this.takePieces());
  }

  /** In a call of its own, so that the bytes can be freed while a long line is being parsed. */
  private takePieces(): string {
    const bytes = Buffer.concat(this.pieces.splice(0));
    return decodeLine(bytes, 0, bytes.length);
  }

  private deliver(line: string): void {
    if (line !== '') this.options.onLine(line);
  }

  private add(piece: Buffer): void {
    this.bytes += piece.length;
    this.pieces.push(piece);
    if (!this.edges && this.bytes <= this.options.maxBytes()) return;
    this.edges ??= { head: Buffer.alloc(0), tail: Buffer.alloc(0) };
    for (const dropped of this.pieces.splice(0)) {
      const { head, tail } = this.edges;
      if (head.length < EDGE_BYTES) {
        this.edges.head = Buffer.concat([head, dropped.subarray(0, EDGE_BYTES - head.length)]);
      }
      this.edges.tail = Buffer.concat([tail, dropped.subarray(-EDGE_BYTES)]).subarray(-EDGE_BYTES);
    }
  }
}

function decodeLine(bytes: Buffer, start: number, end: number): string {
  return bytes.toString('utf8', start, bytes[end - 1] === RETURN ? end - 1 : end);
}

// The bulk of a message is its one `params`, `result` or `error`. So its other members, which are
// all scalars, lie in a run after the opening brace or in a run before the closing one.
const MEMBER = String.raw`\s*"\w+"\s*:\s*(?:"(?:[^"\\]|\\.)*"|-?\d+)\s*`;
const LEADING = new RegExp(String.raw`^\s*\{((?:${MEMBER},)+)`);
const TRAILING = new RegExp(String.raw`((?:,${MEMBER})+)\}\s*$`);

function envelopeOf(head: Buffer, tail: Buffer): Omit<Oversize, 'bytes'> {
  const leading = LEADING.exec(head.toString())?.[1] ?? '';
  const trailing = TRAILING.exec(tail.toString())?.[1] ?? '';
  const { id, method } = asJson(tryParseJson(`{${leading}"":0${trailing}}`));
  return { id: asRequestId(id), hasMethod: method !== undefined };
}

const LONGEST_COPIED = 64 * 1024;

/** Batches the lines of one tick into one write. A long line is not copied to append its newline. */
export function writeLine(stream: Writable, line: string): void {
  if (stream.writableCorked === 0) {
    stream.cork();
    process.nextTick(() => stream.uncork());
  }
  if (line.length <= LONGEST_COPIED) return void stream.write(`${line}\n`);
  stream.write(Buffer.from(line));
  stream.write('\n');
}
