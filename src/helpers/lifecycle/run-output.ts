import type { Processes } from '../../processes/processes';
import type { LiveStderr, StderrReport, StreamEnd } from '../../processes/stderr-report';
import type { Redactor } from '../../secrets/redaction';
import type { Channel } from './channel';
import { asString, type Json } from '../../json/values';
import { stringifyJson } from '../../json/exact-number';

const LINE_BYTES = 2048;
const TAIL_BYTES = 1024;
/** Enough to empty a full pipe. A helper that never stops writing cannot hold its reply for longer. */
const MOST_POLLS = 16;

type Capture = ReturnType<Processes['stderr']['open']>;

/** Ends a capture. There is no report for a remote helper, which has no stderr. */
export type EndCapture = () => Promise<StderrReport | undefined>;

/** Everything but protocol from one run of a helper. It goes to the channel, and stderr to each open capture. */
export class RunOutput {
  strayLines = 0;
  private readonly calls: Capture[] = [];
  private readonly discoveries: Capture[] = [];
  private streamEnd: StreamEnd | undefined;
  private stderrReads = 0;
  private polled: Promise<void> | undefined;
  private recent: Buffer = Buffer.alloc(0);

  constructor(
    private readonly channel: Channel,
    private readonly budget: Processes['stderr'],
    private readonly redactor: Redactor,
    private readonly debugging: () => boolean,
  ) {}

  began(): void {
    this.streamEnd = 'open';
  }

  ended(streamEnd: StreamEnd): void {
    this.streamEnd = streamEnd;
    this.channel.endStderr();
  }

  stderr(chunk: Buffer): void {
    this.stderrReads++;
    for (const capture of this.calls) capture.write(chunk);
    for (const capture of this.discoveries) capture.write(chunk);
    this.recent = Buffer.concat([this.recent, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    this.channel.stderr(chunk);
  }

  /** The end of its stderr, to say why it crashed between calls. */
  stderrTail(): string {
    return this.redactor.fragment(this.recent.toString()).trim();
  }

  stray(text: string): void {
    const line = Buffer.from(text);
    this.strayLines++;
    const cut = line.length > LINE_BYTES ? ` (${line.length} bytes in all)` : '';
    const label = `stdout, not protocol, line ${this.strayLines}${cut}`;
    this.channel.line(label, line.toString('utf8', 0, LINE_BYTES));
  }

  log({ level, data }: Json): void {
    const text = asString(data) ?? stringifyJson(data ?? null);
    this.channel.line('log', `${asString(level) ?? 'info'}: ${text}`.slice(0, LINE_BYTES));
  }

  trace(direction: 'sent' | 'received', message: Json): void {
    const { channel, redactor, debugging } = this;
    if (debugging()) channel.line(direction, stringifyJson(redactor.capped(message, 4 * LINE_BYTES).value));
  }

  /** A stream has no way to say which call a byte is for, so calls that overlap share all of it. */
  captureCall(show: (stderr: LiveStderr) => void): EndCapture {
    const capture = this.budget.open({ debug: this.debugging(), shared: this.calls.length > 0 });
    const followers: LiveStderr['followers'] = new Set();
    const write = (chunk: Buffer) => {
      capture.write(chunk);
      for (const follower of followers) follower(chunk);
    };
    show({ soFar: () => capture.peek((text) => this.redactor.fragment(text)), followers });
    if (this.calls.length === 1) this.calls[0]?.markShared();
    return this.track(this.calls, { ...capture, write });
  }

  /** Discovery has a budget of its own, so that a noisy start takes nothing from calls. */
  captureDiscovery(limitBytes: number): EndCapture {
    return this.track(this.discoveries, this.budget.open({ debug: this.debugging(), limitBytes }));
  }

  /** Resolves after the event loop's next I/O poll. Replies share one promise, so their records are batched. */
  private afterNextPoll(): Promise<void> {
    return (this.polled ??= new Promise((resolve) => {
      setImmediate(() => {
        this.polled = undefined;
        setImmediate(resolve);
      });
    }));
  }

  private track(open: Capture[], capture: Capture): EndCapture {
    open.push(capture);
    return async () => {
      // stderr is a pipe of its own, read once a poll. It may still hold what was written before the reply.
      for (let polls = 0, reads = -1; reads !== this.stderrReads && polls < MOST_POLLS; polls++) {
        reads = this.stderrReads;
        await this.afterNextPoll();
      }
      const place = open.indexOf(capture);
      if (place >= 0) open.splice(place, 1);
      const report = capture.close(this.streamEnd ?? 'eof', (text) => this.redactor.fragment(text));
      return this.streamEnd && report;
    };
  }
}
