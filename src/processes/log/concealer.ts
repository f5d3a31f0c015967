import type { SecretFinder } from '../../secrets/secret-finder';
import { SHORTEST_SECRET } from '../../secrets/spellings';

/** ASCII's "substitute". It replaces each byte of a secret in a log, so that offsets do not change. */
export const SUBSTITUTE = 0x1a;
export const CONCEALED = new RegExp(`${String.fromCharCode(SUBSTITUTE)}{${SHORTEST_SECRET},}`, 'g');

/** Overwrites, in place, every secret in `bytes`. The finder must be one for `latin1`. */
export function conceal(bytes: Buffer, finder: SecretFinder): void {
  if (finder.margin === 0) return;
  for (const [start, end] of finder.find(bytes.toString('latin1'))) bytes.fill(SUBSTITUTE, start, end);
}

/** Overwrites the bytes from `start` to `end` of one chunk, wherever that chunk was written. */
export type Overwrite = (start: number, end: number) => void;

/**
 * Keeps secrets out of one stream on its way to disk. No output is held back, since a reader may be waiting
 * for it. When a chunk completes a secret that earlier chunks began, their part is overwritten on disk.
 */
export class StreamConcealer {
  /** The end of the stream as it was printed, and the chunks that make it up, newest last. */
  private recentText = '';
  private readonly recentChunks: { length: number; overwrite: Overwrite }[] = [];
  private recentChunkBytes = 0;

  constructor(private readonly finder: () => SecretFinder) {}

  write(chunk: Buffer, store: (concealed: Buffer) => Overwrite): void {
    const finder = this.finder();
    const earlier = this.recentText.length;
    const text = finder.margin === 0 ? '' : this.recentText + chunk.toString('latin1');
    let concealed = chunk;
    for (const [start, end] of finder.find(text)) {
      // A weak secret that ended the last chunk may be recognised only now, by the character after it.
      if (end < earlier) continue;
      if (start < earlier) this.overwriteLast(earlier - start);
      // The caller may still need the bytes as they were printed.
      if (concealed === chunk) concealed = Buffer.from(chunk);
      concealed.fill(SUBSTITUTE, Math.max(0, start - earlier), end - earlier);
    }
    this.recentChunks.push({ length: chunk.length, overwrite: store(concealed) });
    this.recentChunkBytes += chunk.length;
    this.recentText = text.slice(Math.max(0, text.length - finder.margin));
    for (let oldest; (oldest = this.recentChunks[0]); this.recentChunks.shift()) {
      if (this.recentChunkBytes - oldest.length < this.recentText.length) break;
      this.recentChunkBytes -= oldest.length;
    }
  }

  private overwriteLast(bytes: number): void {
    let left = bytes;
    for (const { length, overwrite } of this.recentChunks.toReversed()) {
      if (left <= 0) return;
      overwrite(Math.max(0, length - left), length);
      left -= length;
    }
  }
}
