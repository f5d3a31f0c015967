import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** One of Codex's entries holds up to 1 MiB of a command's output, as JSON text. */
const TAIL_BYTES = 8 * 2 ** 20;

/** The end of an agent's transcript. */
export function lastLines(file: string): string[] {
  const descriptor = openSync(file, 'r');
  try {
    const { size } = fstatSync(descriptor);
    const tail = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES));
    const length = readSync(descriptor, tail, 0, tail.length, size - tail.length);
    // What follows the last newline is still being written.
    return tail.toString('utf8', 0, length).split('\n').slice(0, -1);
  } finally {
    closeSync(descriptor);
  }
}
