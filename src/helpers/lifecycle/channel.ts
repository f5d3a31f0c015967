import { StringDecoder } from 'node:string_decoder';
import stripAnsi from 'strip-ansi';
import type { RedactingStream, Redactor } from '../../secrets/redaction';
import { FloodMeter } from './flood-meter';

const TICKS_A_SECOND = 4;
const MUTED =
  '[callkeeper] This channel has reached output.channelTotalBytes. Show Output gives its latest lines.\n';

/** Where a front end shows one helper's output. */
export interface OutputSink {
  append(text: string): void;
  replace(text: string): void;
  dispose(): void;
}

export const NO_OUTPUT: OutputSink = { append() {}, replace() {}, dispose() {} };

export interface ChannelLimits {
  readonly channelBytes: number;
  readonly channelBytesPerSecond: number;
  readonly channelTotalBytes: number;
}

interface ChannelOptions {
  /** Called on the first write, since an editor's channel costs something to make. */
  readonly openSink: () => OutputSink;
  readonly limits: () => ChannelLimits;
  readonly redactor: Redactor;
  /** Called when a flood begins or ends. */
  readonly onFlood?: () => void;
}

type Entry =
  | { readonly kind: 'stderr'; readonly content: Buffer }
  | { readonly kind: 'line'; readonly label: string; readonly content: string }
  | { readonly kind: 'end'; readonly content: '' };

/**
 * A helper's output channel, limited in size, rate and total bytes. If output arrives faster than it can be
 * shown, only the newest is kept. The helper's lines are indented, so none can be mistaken for ours.
 */
export class Channel {
  readonly flood: FloodMeter;
  private backlog: Entry[] = [];
  private backlogBytes = 0;
  private skipped = 0;
  private decoder = new StringDecoder();
  private masking: RedactingStream;
  private atLineStart = true;
  /** Rendered, and waiting for its share of the rate. */
  private outbox = '';
  private shown = '';
  private shownBytes = 0;
  private written = 0;
  /** The sink lacks some of `shown`, because the total was reached. */
  private behind = false;
  private sink: OutputSink | undefined;
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(private readonly options: ChannelOptions) {
    this.masking = options.redactor.stream();
    this.flood = new FloodMeter(
      () => options.limits().channelBytesPerSecond,
      () => options.onFlood?.(),
    );
  }

  stderr(chunk: Buffer): void {
    this.add({ kind: 'stderr', content: chunk });
  }

  /** Flushes the text that masking held back as the possible start of a secret. */
  endStderr(): void {
    this.add({ kind: 'end', content: '' });
  }

  line(label: string, text: string): void {
    this.add({ kind: 'line', label, content: text });
  }

  /** A line of Callkeeper's own. */
  note(text: string): void {
    this.line('callkeeper', text);
  }

  /** Shows the latest output on request, after `channelTotalBytes` has stopped automatic updates. */
  showTail(): void {
    if (this.behind) this.openSink().replace(`${this.shown}\n${MUTED}`);
  }

  dispose(): void {
    if (this.timer) this.tick();
    this.disposed = true;
    this.flood.dispose();
    clearTimeout(this.timer);
    this.sink?.dispose();
  }

  private add(entry: Entry): void {
    if (this.disposed) return;
    this.flood.add(entry.content.length);
    this.backlog.push(entry);
    this.backlogBytes += entry.content.length;
    const room = this.options.limits().channelBytesPerSecond;
    // Trimming in batches keeps a flood of tiny writes linear.
    if (this.backlogBytes > 2 * room) this.keepNewest(room);
    this.schedule();
  }

  private keepNewest(room: number): void {
    let first = this.backlog.length;
    let kept = 0;
    for (; first > 0 && kept < room; first--) kept += this.backlog[first - 1]?.content.length ?? 0;
    this.backlog = this.backlog.slice(first);
    const [oldest] = this.backlog;
    if (kept > room && oldest?.kind === 'stderr') {
      this.backlog[0] = { kind: 'stderr', content: oldest.content.subarray(kept - room) };
      kept = room;
    }
    this.skipped += this.backlogBytes - kept;
    this.backlogBytes = kept;
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => this.tick(), 1000 / TICKS_A_SECOND).unref();
  }

  private tick(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const limits = this.options.limits();
    if (this.outbox === '') this.outbox = this.render(limits.channelBytesPerSecond);
    const share = Math.min(limits.channelBytesPerSecond / TICKS_A_SECOND, limits.channelBytes / 2);
    const { read } = new TextEncoder().encodeInto(this.outbox, new Uint8Array(Math.max(4, share)));
    if (read > 0) this.show(this.outbox.slice(0, read), limits);
    this.outbox = this.outbox.slice(read);
    if (this.outbox !== '' || this.backlog.length > 0) this.schedule();
  }

  private render(room: number): string {
    const { redactor } = this.options;
    this.keepNewest(room);
    let afterGap = this.skipped > 0;
    let text = afterGap ? this.renderLine('callkeeper', `Skipped ${this.skipped} bytes of output.`) : '';
    if (afterGap) [this.decoder, this.masking] = [new StringDecoder(), redactor.stream()];
    const chunks: Buffer[] = [];
    for (const [index, entry] of this.backlog.entries()) {
      if (entry.kind === 'line') {
        text += this.renderLine(entry.label, redactor.fragment(plain(entry.content)));
      } else if (entry.kind === 'end') {
        text += this.indent(this.masking.write(this.decoder.end()) + this.masking.end());
      } else {
        chunks.push(entry.content);
        // Neighbouring chunks are merged, so that the cost of masking does not depend on how they were written.
        if (this.backlog[index + 1]?.kind === 'stderr') continue;
        const decoded = plain(this.decoder.write(Buffer.concat(chunks.splice(0))));
        text += this.indent(this.masking.write(afterGap ? this.withoutCutStart(decoded) : decoded));
        afterGap = false;
      }
    }
    [this.backlog, this.backlogBytes, this.skipped] = [[], 0, 0];
    return text;
  }

  /** Skipped output may end inside a secret, so mask the start. The added newline keeps the end unmasked. */
  private withoutCutStart(text: string): string {
    const masked = this.options.redactor.fragment(`${text}\n`).slice(0, -1);
    return masked.replace(/^\S{1,512}(?=\s)/, '…');
  }

  private renderLine(label: string, text: string): string {
    const opening = this.atLineStart ? '' : '\n';
    this.atLineStart = true;
    return `${opening}[${label}] ${text.trimEnd().replaceAll('\n', '\n  ')}\n`;
  }

  private indent(text: string): string {
    if (text === '') return '';
    const opening = this.atLineStart ? '  ' : '';
    this.atLineStart = text.endsWith('\n');
    return opening + text.replace(/\n(?!$)/g, '\n  ');
  }

  private show(text: string, { channelBytes, channelTotalBytes }: ChannelLimits): void {
    const bytes = Buffer.byteLength(text);
    const overflows = this.shownBytes + bytes > channelBytes;
    if (overflows) this.keepTail(Math.floor(channelBytes / 4));
    const earlier = this.shown;
    this.shown += text;
    this.shownBytes += bytes;

    // An editor's file behind a channel only grows, whether text is appended or replaced.
    const replaces = overflows || this.behind;
    const cost = replaces ? this.shownBytes : bytes;
    if (this.written + cost > channelTotalBytes) {
      if (!this.behind) this.openSink().append(`\n${MUTED}`);
      this.behind = true;
      return;
    }
    this.written += cost;
    this.behind = false;
    if (replaces) this.openSink().replace(earlier);
    this.openSink().append(text);
  }

  private keepTail(bytes: number): void {
    const tail = Buffer.from(this.shown).subarray(-bytes).toString();
    const lineStart = tail.indexOf('\n') + 1;
    const whole = lineStart > 0 && lineStart < tail.length ? tail.slice(lineStart) : `  ${tail}`;
    this.shown = `[callkeeper] Earlier output was dropped.\n${whole}`;
    this.shownBytes = Buffer.byteLength(this.shown);
  }

  private openSink(): OutputSink {
    return (this.sink ??= this.options.openSink());
  }
}

function plain(text: string): string {
  return stripAnsi(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/(?![\t\n])\p{Cc}/gu, '\uFFFD');
}
