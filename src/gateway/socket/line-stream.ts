import type { Duplex } from 'node:stream';
import { LineFramer, writeLine, type Oversize } from '../../mcp/framing';
import { stringifyJson } from '../../json/exact-number';

/** An agent with this much unread is not reading. */
export const CONGESTED_BYTES = 1024 * 1024;
const LINGER_MS = 2000;

/** A connection that carries one JSON value on each line. */
export class LineStream {
  onLine: (line: string) => void = () => undefined;
  onOversize: (message: Oversize) => void = () => this.close();
  /** Settles when the other end has gone, or after `close`. */
  readonly closed: Promise<void>;
  private ended = (): void => undefined;

  constructor(
    private readonly stream: Duplex,
    maxBytes: () => number,
  ) {
    const framer = new LineFramer({
      maxBytes,
      onLine: (line) => this.onLine(line),
      onOversize: (message) => this.onOversize(message),
    });
    this.closed = new Promise((resolve) => (this.ended = resolve));
    stream.on('data', (chunk: Buffer) => framer.write(chunk)).on('drain', () => stream.resume());
    for (const event of ['end', 'close', 'error']) stream.on(event, () => this.close());
  }

  get congested(): boolean {
    return this.stream.writableLength > CONGESTED_BYTES;
  }

  send(value: unknown): void {
    const { stream } = this;
    if (!stream.writable) return;
    writeLine(stream, stringifyJson(value));
    // An agent that does not read its replies gets to ask for no more.
    if (this.congested) stream.pause();
  }

  /** Sends it after, and together with, all that is sent before the event loop next waits. */
  sendAfterThisTurn(value: unknown): void {
    this.stream.cork();
    setImmediate(() => {
      this.send(value);
      this.stream.uncork();
    });
  }

  /** What was sent still goes out. */
  close(): void {
    this.onLine = this.onOversize = () => undefined;
    // Until the other end closes too, a write of its must not fail: it would drop what it has yet to read.
    if (this.stream.writable)
      this.stream.resume().end(() => setTimeout(() => this.stream.destroy(), LINGER_MS).unref());
    this.ended();
  }
}
