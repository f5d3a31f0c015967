import type { Target } from '../locator';
import { Lines } from '../text/lines';

const HEAD_BYTES = 128 * 1024;

/** A file, opened for viewing. */
export interface FileReader {
  /** Its first bytes, enough to tell text from binary. */
  readonly head: Buffer;
  read(firstLine: number, maxBytes: number): Promise<Buffer>;
  countLines(): Promise<number>;
}

/** Most files fit in the first read, which then answers everything: over SSH, each read is a round trip. */
export async function openReader({ disk, path }: Target): Promise<FileReader> {
  const head = await disk.read(path, 1, HEAD_BYTES);
  if (head.length === HEAD_BYTES) {
    return {
      head,
      read: (firstLine, maxBytes) => disk.read(path, firstLine, maxBytes),
      countLines: () => disk.countLines(path),
    };
  }
  const lines = new Lines(head);
  return {
    head,
    read: (firstLine, maxBytes) =>
      Promise.resolve(head.subarray(firstLine === 1 ? 0 : lines.start(firstLine)).subarray(0, maxBytes)),
    countLines: () => Promise.resolve(lines.count),
  };
}
