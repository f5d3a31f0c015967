import { readSync } from 'node:fs';

const CHUNK_BYTES = 65_536;

/** All of standard input. Making `process.stdin` would take a tenth of a hook's time. */
export async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  try {
    for (let length = 1; length > 0;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      length = readSync(0, chunk);
      chunks.push(chunk.subarray(0, length));
    }
  } catch {
    // A pipe that does not block has nothing yet, or Windows has reported its end as an error.
    for await (const chunk of process.stdin) chunks.push(chunk as Buffer);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
