/** The last `capacity` bytes pushed. It takes memory only as it fills. */
export class Ring {
  length = 0;
  private store = Buffer.alloc(0);
  private start = 0;

  /** `evict` sees every byte that falls out, in order, and must not keep the buffer it is lent. */
  constructor(
    private capacity: number,
    private readonly evict?: (bytes: Buffer) => void,
  ) {}

  push(chunk: Buffer): void {
    const excess = Math.max(0, this.length + chunk.length - this.capacity);
    const neverStored = Math.max(0, excess - this.length);
    this.drop(excess - neverStored);
    if (neverStored > 0) this.evict?.(chunk.subarray(0, neverStored));

    const kept = chunk.subarray(neverStored);
    if (kept.length === 0) return;
    const needed = this.length + kept.length;
    if (needed > this.store.length) this.reallocate(Math.min(this.capacity, needed * 2));
    const copied = kept.copy(this.store, (this.start + this.length) % this.store.length);
    kept.copy(this.store, 0, copied);
    this.length = needed;
  }

  shrink(capacity: number): void {
    this.capacity = capacity;
    this.drop(Math.max(0, this.length - capacity));
    if (this.store.length > capacity) this.reallocate(capacity);
  }

  bytes(): Buffer {
    return Buffer.concat(this.oldest(this.length));
  }

  private oldest(count: number): Buffer[] {
    const first = this.store.subarray(this.start, this.start + count);
    return [first, this.store.subarray(0, count - first.length)];
  }

  private drop(count: number): void {
    if (count === 0) return;
    for (const part of this.oldest(count)) this.evict?.(part);
    this.start = (this.start + count) % this.store.length;
    this.length -= count;
  }

  private reallocate(size: number): void {
    this.store = Buffer.concat(this.oldest(this.length), size);
    this.start = 0;
  }
}
