import { open } from 'node:fs/promises';
import { orMissing } from '../fs/missing';
import { type Fault, positionsInHeader } from './journal/chain';
import { LONGEST_ENTRY, parseClear, parseEntry, type Position, prunedSchema } from './journal/entry';
import { Heads } from './journal/heads';
import { wasPruned } from './journal/pruning';
import { journalFolder, listSegments, readLines, segmentPath, sizeOf } from './journal/segment-files';
import { verifyJournal } from './verification';

const NEWLINE = 0x0a;
const FIRST_READ_BYTES = 4096;

/** The number of a segment's last whole entry, or -1. */
async function lastEntryOf(file: string): Promise<number> {
  const handle = await orMissing(open(file));
  if (!handle) return -1;
  try {
    const { size } = await handle.stat();
    for (let wanted = FIRST_READ_BYTES; ; wanted *= 8) {
      const length = Math.min(wanted, size);
      const { buffer } = await handle.read(Buffer.alloc(length), 0, length, size - length);
      const lines = buffer.subarray(0, Math.max(0, buffer.lastIndexOf(NEWLINE)));
      const start = lines.lastIndexOf(NEWLINE) + 1;
      if (start > 0 || length === size || length > 2 * LONGEST_ENTRY)
        return parseEntry(lines.subarray(start))?.seq ?? -1;
    }
  } finally {
    await handle.close();
  }
}

async function wereAllPruned(folder: string, segments: string[]): Promise<boolean> {
  let left = segments;
  for (const segment of listSegments(folder).reverse()) {
    if (left.length === 0) break;
    for await (const lines of readLines(segmentPath(folder, segment))) {
      for (const entry of lines.map(({ bytes }) => parseEntry(bytes))) {
        const pruning = entry?.kind === 'pruned' && parseClear(prunedSchema, entry);
        if (pruning) left = left.filter((missing) => !wasPruned(missing, pruning));
      }
      if (left.length === 0) break;
    }
  }
  return left.length === 0;
}

/** Whether every segment reaches as far as the heads and later headers say. It reads little of each. */
async function looksWhole(state: string): Promise<boolean> {
  const folder = journalFolder(state);
  const segments = listSegments(folder);
  const heads = new Heads(state).readable();
  const positions: Position[] = [...heads];
  for (const segment of segments) positions.push(...(await positionsInHeader(folder, segment)));

  const reach = new Map<string, number>();
  for (const { segment, seq } of positions) reach.set(segment, Math.max(seq, reach.get(segment) ?? -1));
  const ends = new Set([...heads, ...positions.filter(({ closed }) => closed)].map(({ segment }) => segment));
  for (const segment of segments) {
    const last = await lastEntryOf(segmentPath(folder, segment));
    if (!ends.has(segment) || last < (reach.get(segment) ?? -1)) return false;
    reach.delete(segment);
  }
  const missing = [...reach].flatMap(([segment, seq]) => (seq >= 0 ? segment : []));
  return wereAllPruned(folder, missing);
}

/** Finds a segment that was cut short or removed. Reading the journal shows neither, since what is left is sound. */
export class GapFinder {
  private last: { sizes: Map<string, number>; fault: Promise<Fault | undefined> } | undefined;

  constructor(private readonly state: string) {}

  /** It looks again only if segments have come, gone or shrunk, or if the faulty one has changed. */
  async find(): Promise<Fault | undefined> {
    const folder = journalFolder(this.state);
    const known = await this.last?.fault.catch(() => undefined);
    const sizes = new Map(listSegments(folder).map((segment) => [segment, sizeOf(folder, segment)]));
    const isAsBefore = ([segment, size]: [string, number]) => {
      const now = sizes.get(segment) ?? -1;
      return segment === known?.segment ? now === size : now >= size;
    };
    const kept = this.last?.sizes.size === sizes.size && [...this.last.sizes].every(isAsBefore) && this.last;
    this.last = { sizes, fault: kept ? kept.fault : this.look(folder) };
    return this.last.fault;
  }

  /** A writer at work can make a whole journal look broken, so the full check has the last word. */
  private async look(folder: string): Promise<Fault | undefined> {
    return (await looksWhole(this.state)) ? undefined : (await verifyJournal(folder)).fault;
  }
}
