import { randomBytes } from 'node:crypto';
import {
  closeSync,
  fdatasync,
  fdatasyncSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  openSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { promisify } from 'node:util';
import { statOrUndefined } from '../../fs/missing';
import { encrypt, Ratchet, sealSeed } from './cipher';
import {
  type EntryKind,
  formatEntry,
  type Header,
  type OpenCall,
  type Position,
  type SignedKind,
  signFields,
} from './entry';
import type { Heads, Signer } from './heads';
import type { Batch } from './event-queue';
import { listSegments, nextSegment, segmentPath } from './segment-files';

export interface SegmentPlan {
  folder: string;
  heads: Heads;
  writer: string;
  signer: Signer;
  recipients: string[];
  open: OpenCall[];
  at: number;
}

const syncData = promisify(fdatasync);

/** One segment while it is written. Entries join the chain at once, and reach the file with `write`. */
export class SegmentWriter {
  private seq = -1;
  private hash = '';
  /** The entries that have yet to reach the file. After a short write, the first is the rest of one. */
  private readonly unwritten: Buffer[] = [];
  private syncs = 0;
  private phase: 'open' | 'ended' | 'closed' = 'open';
  private readonly file: string;
  private readonly inode: number;
  /** In bytes, with the entries that have yet to reach the file. */
  private length = 0;
  /** The bytes that have reached the file. */
  size = 0;

  private constructor(
    readonly name: string,
    private readonly fd: number,
    private readonly ratchet: Ratchet,
    private readonly plan: SegmentPlan,
  ) {
    this.file = segmentPath(plan.folder, name);
    this.inode = fstatSync(fd).ino;
  }

  /** `verify` needs each segment to have a head, or a later header that names it. This order keeps that true in a crash. */
  static begin(plan: SegmentPlan): SegmentWriter {
    const { folder, heads, signer } = plan;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const segments = listSegments(folder);
    const previous = heads.readable().map(({ signature, ...position }) => position);
    const name = nextSegment([...segments, ...previous.map(({ segment }) => segment)], plan.writer);
    const seed = randomBytes(32);
    const seeds = plan.recipients.map((recipient) => sealSeed(seed, recipient));
    const header: Header = {
      version: 1,
      segment: name,
      signer: signer.public,
      seeds,
      previous,
      open: plan.open,
    };

    heads.record({ segment: name, seq: -1, hash: '', closed: false }, signer.key);
    let segment: SegmentWriter | undefined;
    try {
      segment = new SegmentWriter(
        name,
        openSync(segmentPath(folder, name), 'ax', 0o600),
        new Ratchet(seed),
        plan,
      );
      segment.add(plan.at, 'header', JSON.stringify(header), '');
      segment.writeDurably();
      syncFolder(folder);
    } catch (error) {
      segment?.release();
      rmSync(segmentPath(folder, name), { force: true });
      heads.delete(name);
      throw error;
    } finally {
      seed.fill(0);
    }
    segment.recordHead(segment.position, previous);
    return segment;
  }

  get position(): Position {
    return { segment: this.name, seq: this.seq, hash: this.hash, closed: this.phase !== 'open' };
  }

  get recipients(): string[] {
    return this.plan.recipients;
  }

  /** Whether its path still leads to the open file, and nobody else has written to that. */
  isInPlace(): boolean {
    const stats = statOrUndefined(this.file);
    return stats?.ino === this.inode && stats.size === this.size;
  }

  /** Returns the offset at which the entry ends. */
  addCalls(batches: Batch[]): number {
    const calls = batches.map(({ metadata }) => metadata);
    const plain = batches.map(({ events }) => `[${events.join(',')}]`).join('\n');
    const body = this.ratchet.withKey(this.seq + 1, (key) => encrypt(key, plain));
    this.add(calls[0]?.at ?? Date.now(), 'calls', JSON.stringify(calls), body.toString('base64'));
    return this.length;
  }

  addSigned(kind: SignedKind, note: object = {}): void {
    const [at, clear] = [Date.now(), JSON.stringify(note)];
    this.add(at, kind, clear, signFields(this.plan.signer.key, [kind, this.hash, at, clear]));
  }

  write(): void {
    for (let bytes = this.unwritten[0]; bytes; bytes = this.unwritten[0]) {
      const written = writeSync(this.fd, bytes);
      this.size += written;
      if (written < bytes.length) this.unwritten[0] = bytes.subarray(written);
      else this.unwritten.shift();
    }
  }

  writeDurably(): void {
    this.write();
    fdatasyncSync(this.fd);
  }

  async sync(): Promise<void> {
    this.syncs++;
    try {
      await syncData(this.fd);
    } finally {
      if (--this.syncs === 0 && this.phase === 'closed') closeSync(this.fd);
    }
  }

  /** Signs the chain so far and, once that is on disk, moves the head up to it. */
  async checkpoint(): Promise<void> {
    if (!this.isOpenInPlace()) return;
    this.write();
    this.addSigned('checkpoint');
    this.write();
    const { position } = this;
    await this.sync();
    if (this.isOpenInPlace()) this.plan.heads.record(position, this.plan.signer.key, { fsync: false });
  }

  /** Ends the segment with a signed entry and a closed head. It can be tried again after a failure. */
  seal(): void {
    if (this.phase === 'open') this.addSigned('end');
    this.phase = 'ended';
    this.writeDurably();
    this.plan.heads.record(this.position, this.plan.signer.key);
    this.release();
  }

  /** Closes the file without ending the segment. */
  release(): void {
    this.phase = 'closed';
    if (this.syncs === 0) closeSync(this.fd);
  }

  private isOpenInPlace(): boolean {
    return this.phase === 'open' && this.isInPlace();
  }

  private recordHead(position: Position, inHeader: Position[]): void {
    try {
      this.plan.heads.record(position, this.plan.signer.key);
      for (const { segment, closed } of inHeader) if (closed) this.plan.heads.delete(segment);
    } catch {
      // The earlier heads stay, which is safe, and the next checkpoint records this one.
    }
  }

  private add(at: number, kind: EntryKind, clear: string, body: string): void {
    const { hash, line } = formatEntry(this.hash, ++this.seq, at, kind, clear, body);
    this.hash = hash;
    this.unwritten.push(line);
    this.length += line.length;
  }
}

/** A new file's name survives a power cut only once its folder is synced. Windows has no such call. */
function syncFolder(folder: string): void {
  if (process.platform === 'win32') return;
  const fd = openSync(folder, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
