import { closeSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { SecretFinder } from '../../secrets/secret-finder';
import { LogCipher } from './cipher';
import { StreamConcealer, type Overwrite } from './concealer';
import { overwrite } from './scrub';
import { CLOSED, segmentFile, type Track } from './segments';

export interface LogLimits {
  logBytes: number;
  totalLogBytes: number;
  logDays: number;
}

const NEWLINE = Buffer.from('\n');
const SMALLEST_SEGMENT = 1024;
const LARGEST_STREAM_SEGMENT = 256 * 1024;
/** One that is full, and the one being written. */
const TAIL_SEGMENTS = 2;
const HEAD_SHARE = 1 / 4;

/** Appends to one track, and drops what lies between its head and its tail. */
class TrackWriter {
  position = 0;
  private readonly starts: number[] = [];
  private open: { fd: number; end: number } | undefined;

  constructor(
    private readonly folder: string,
    private readonly track: Track,
    private readonly cipher: LogCipher,
    private readonly segmentBytes: number,
    private readonly allowance: () => { head: number; all: number },
  ) {}

  get bytesOnDisk(): number {
    return this.starts.length * this.segmentBytes - (this.open ? this.open.end - this.position : 0);
  }

  /** If it throws, as on a full disk, the chunk is a gap in the log and the next one is tried afresh. */
  write(plain: Buffer): void {
    const chunk = this.cipher.apply(this.track, this.position, plain);
    const end = this.position + chunk.length;
    try {
      while (this.position < end) {
        const segment = this.open ?? this.nextSegment();
        const length = Math.min(end, segment.end) - this.position;
        this.position += writeSync(segment.fd, chunk, chunk.length - (end - this.position), length);
        if (this.position === segment.end) this.close();
      }
    } catch (error) {
      this.position = end;
      this.close();
      throw error;
    }
  }

  overwrite(from: number, to: number): void {
    const segments = this.starts.map((start, index) => ({
      file: segmentFile(this.folder, this.track, start),
      start,
      end: Math.min(start + this.segmentBytes, this.starts[index + 1] ?? Infinity),
      isEncrypted: true,
    }));
    overwrite({ segments, track: this.track, cipher: this.cipher }, from, to);
  }

  trim(roomFor = 0): void {
    const { head, all } = this.allowance();
    for (const start of this.starts.splice(head, Math.max(0, this.starts.length + roomFor - all))) {
      rmSync(segmentFile(this.folder, this.track, start), { force: true });
    }
  }

  close(): void {
    const { open } = this;
    this.open = undefined;
    if (open) closeSync(open.fd);
  }

  private nextSegment() {
    this.trim(1);
    const fd = openSync(segmentFile(this.folder, this.track, this.position), 'w', 0o600);
    this.starts.push(this.position);
    return (this.open = { fd, end: this.position + this.segmentBytes });
  }
}

/**
 * Writes one job's log, encrypted and without its known secrets. Writes are synchronous, so a slow disk slows
 * the command and nothing piles up.
 */
export class LogWriter {
  /** Why some output could not be stored, if any could not. */
  failure: string | undefined;
  private readonly tracks: Record<Track, TrackWriter>;
  private readonly concealers: Partial<Record<Track, StreamConcealer>> = {};
  private unfinishedLine: Track | undefined;

  /** `share` is what it may take of the total just now, which depends on the logs written beside it. */
  constructor(
    private readonly folder: string,
    home: string,
    { logBytes, totalLogBytes }: LogLimits,
    share: () => number,
    private readonly secrets?: () => SecretFinder,
  ) {
    const cipher = LogCipher.create(folder, home);
    const segment = Math.max(SMALLEST_SEGMENT, Math.floor(Math.min(logBytes / 32, totalLogBytes / 1024)));
    const streamSegment = Math.max(SMALLEST_SEGMENT, Math.min(segment, LARGEST_STREAM_SEGMENT));
    const streamTrack = (track: Track) =>
      new TrackWriter(folder, track, cipher, streamSegment, () => ({ head: 0, all: TAIL_SEGMENTS }));
    const allowance = () => {
      const bytes = Math.min(logBytes, share()) - 2 * TAIL_SEGMENTS * streamSegment;
      const all = Math.max(1 + TAIL_SEGMENTS, Math.floor(bytes / segment));
      return { head: Math.ceil(all * HEAD_SHARE), all };
    };
    this.tracks = {
      all: new TrackWriter(folder, 'all', cipher, segment, allowance),
      stdout: streamTrack('stdout'),
      stderr: streamTrack('stderr'),
    };
  }

  get bytesOnDisk(): number {
    return this.tracks.all.bytesOnDisk + this.tracks.stdout.bytesOnDisk + this.tracks.stderr.bytesOnDisk;
  }

  write(track: Track, chunk: Buffer): void {
    if (!this.secrets) return void this.append(track, chunk);
    const concealer = (this.concealers[track] ??= new StreamConcealer(this.secrets));
    concealer.write(chunk, (concealed) => this.append(track, concealed));
  }

  /** Drops the segments that exceed its share of the total. */
  trim(): void {
    this.attempt(() => this.tracks.all.trim());
  }

  close(): void {
    for (const track of Object.values(this.tracks)) this.attempt(() => track.close());
    this.attempt(() => writeFileSync(join(this.folder, CLOSED), '', { mode: 0o600 }));
  }

  private append(track: Track, chunk: Buffer): Overwrite {
    // Two streams never share a line, or one's progress bar would draw over the other's text.
    const interrupts = this.unfinishedLine !== undefined && this.unfinishedLine !== track;
    this.unfinishedLine = chunk.at(-1) === NEWLINE[0] ? undefined : track;
    if (interrupts) this.attempt(() => this.tracks.all.write(NEWLINE));
    const writers = track === 'all' ? [this.tracks.all] : [this.tracks.all, this.tracks[track]];
    const places = writers.map((writer) => ({ writer, offset: writer.position }));
    for (const writer of writers) this.attempt(() => writer.write(chunk));
    return (start, end) => {
      for (const { writer, offset } of places)
        this.attempt(() => writer.overwrite(offset + start, offset + end));
    };
  }

  private attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.failure ??= (error as Error).message;
    }
  }
}
