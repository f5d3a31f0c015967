import { createHash, type Hash } from 'node:crypto';
import { Ring } from './ring';

export type Retain = 'tail' | 'head' | 'both';

/** What is left of a stream, as raw bytes. */
export interface Sample {
  retain: Retain;
  seen: number;
  head: Buffer;
  tail: Buffer;
  /** SHA-256 of everything between the head and the tail. Null if nothing is missing. */
  discardedSha256: string | null;
  /** The discarded bytes next to each cut. Never shown: they only reveal a secret that the cut split. */
  afterHead: Buffer;
  beforeTail: Buffer;
}

const CONTEXT_BYTES = 4096;
const NOTHING = Buffer.alloc(0);

function headShare(retain: Retain, limit: number): number {
  return { tail: 0, head: limit, both: Math.floor(limit / 2) }[retain];
}

/** Keeps the chosen ends of a stream within a limit that may fall, and digests the rest. */
export class Retention {
  private seen = 0;
  private head: Ring;
  private tail: Ring;
  private afterHead = NOTHING;
  private readonly beforeTail = new Ring(CONTEXT_BYTES);
  /**
   * A digest cannot be added to at its front, so there is one for each length that the head may yet be
   * cut to, longest first. Empty until something is discarded.
   */
  private digests: { headBytes: number; hash: Hash }[] = [];

  constructor(
    private readonly retain: Retain,
    private limit: number,
  ) {
    [this.head, this.tail] = this.emptyRings();
  }

  get retained(): number {
    return this.head.length + this.tail.length;
  }

  /** How much more would be retained after writing this many bytes. */
  growth(bytes: number): number {
    return this.digests.length > 0 ? 0 : Math.min(bytes, this.limit - this.retained);
  }

  write(chunk: Buffer): void {
    this.seen += chunk.length;
    const room = this.digests.length > 0 ? 0 : headShare(this.retain, this.limit) - this.head.length;
    if (room > 0) this.head.push(chunk.subarray(0, room));
    this.tail.push(chunk.subarray(room));
  }

  shrink(limit: number): void {
    if (limit >= this.limit) return;
    this.limit = limit;
    const head = this.head.bytes();
    if (this.digests.length === 0) {
      const whole = Buffer.concat([head, this.tail.bytes()]);
      [this.head, this.tail] = this.emptyRings();
      this.seen = 0;
      this.write(whole);
      return;
    }
    const share = headShare(this.retain, limit);
    this.digests = this.digests.filter(({ headBytes }) => headBytes <= share);
    const headBytes = this.digests[0]?.headBytes ?? 0;
    this.head = new Ring(headBytes);
    this.head.push(head.subarray(0, headBytes));
    this.noteAfterHead(head.subarray(headBytes), this.afterHead);
    this.tail.shrink(limit - share);
  }

  sample(): Sample {
    return {
      retain: this.retain,
      seen: this.seen,
      head: this.head.bytes(),
      tail: this.tail.bytes(),
      discardedSha256: this.digests[0]?.hash.copy().digest('hex') ?? null,
      afterHead: this.afterHead,
      beforeTail: this.beforeTail.bytes(),
    };
  }

  private emptyRings(): [Ring, Ring] {
    const share = headShare(this.retain, this.limit);
    return [new Ring(share), new Ring(this.limit - share, (bytes) => this.discard(bytes))];
  }

  private discard(bytes: Buffer): void {
    if (this.digests.length === 0) {
      const head = this.head.bytes();
      const lengths = new Set([head.length, head.length >> 2, head.length >> 4, 0]);
      this.digests = [...lengths].map((headBytes) => ({
        headBytes,
        hash: createHash('sha256').update(head.subarray(headBytes)),
      }));
    }
    for (const { hash } of this.digests) hash.update(bytes);
    if (this.afterHead.length < CONTEXT_BYTES) this.noteAfterHead(this.afterHead, bytes);
    this.beforeTail.push(bytes);
  }

  private noteAfterHead(first: Buffer, second: Buffer): void {
    this.afterHead = Buffer.concat([first, second], Math.min(CONTEXT_BYTES, first.length + second.length));
  }
}
