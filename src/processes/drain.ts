import type { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { within } from '../async/waiting';
import type { StreamEnd } from './stderr-report';

/** A read this large means that more is waiting. */
const FLOOD_BYTES = 16 * 1024;
/** Enough turns of the event loop to empty a full pipe, at one read a turn. */
const TURNS_TO_EMPTY = 16;

/**
 * Reads a stream to its end. Node would take up to 32 reads from a flooded pipe before doing anything else,
 * so this gives way after each; the writer waits meanwhile, and nothing piles up.
 */
export function drain(stream: Readable, onChunk: (chunk: Buffer) => void): Promise<StreamEnd> {
  stream.on('data', (chunk: Buffer) => {
    onChunk(chunk);
    if (chunk.length < FLOOD_BYTES) return;
    stream.pause();
    setImmediate(() => stream.resume());
  });
  return new Promise((resolve) => {
    stream.once('end', () => resolve('eof'));
    stream.on('error', () => resolve('error'));
    stream.once('close', () => resolve('held_open'));
  });
}

/** After an exit: waits for the readers, but not for a descendant that keeps a pipe open. */
export async function finishReading(readers: Promise<StreamEnd>[], patienceMs: number): Promise<StreamEnd> {
  const all = Promise.all(readers);
  const giveUp = async (): Promise<StreamEnd[]> => {
    // On a busy host the timer may fire before what the process wrote has had its turn.
    for (let turn = 0; turn < TURNS_TO_EMPTY; turn++) await nextTurn();
    return ['held_open'];
  };
  const ends = (await within(patienceMs, all)) ?? (await Promise.race([all, giveUp()]));
  return ends.find((end) => end !== 'eof') ?? 'eof';
}
