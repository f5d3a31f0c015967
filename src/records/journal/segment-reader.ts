import type { CallEvent } from '../events';
import { keyId, type KeyPair } from '../keys/key-pair';
import { decrypt, openSeed, Ratchet } from './cipher';
import {
  bodyOf,
  type CallNote,
  callNotesSchema,
  type Entry,
  type Header,
  headerSchema,
  MOST_ENTRIES,
  parseClear,
  parseEntry,
} from './entry';
import { readLines, segmentFile } from './segment-files';

/** One call's part of an entry. */
export interface CallEntry {
  note: CallNote;
  /** Decrypts it. Undefined if it is damaged. It can be opened only while it is visited. */
  open(): CallEvent[] | undefined;
}

/** Reads one segment's calls. It passes over damage, and counts it: judging it is for `verify`. */
export class SegmentReader {
  /** Where the next `read` starts. */
  offset = 0;
  damaged = 0;
  private ratchet: Ratchet;
  /** The last entry that was opened. The ratchet forgets that when it starts again. */
  private opened = 0;

  private constructor(
    private readonly file: string,
    readonly header: Header,
    readonly begunAt: number,
    readonly seed: Buffer,
  ) {
    this.ratchet = new Ratchet(seed);
  }

  /** `empty` is a segment that is gone, or has no whole header yet. */
  static async open(
    folder: string,
    segment: string,
    keys: KeyPair[],
  ): Promise<SegmentReader | 'locked' | 'damaged' | 'empty'> {
    const file = segmentFile(folder, segment);
    for await (const [line] of readLines(file)) {
      if (!line?.whole) break;
      const entry = parseEntry(line.bytes);
      const header = entry && parseClear(headerSchema, entry);
      if (!header) return 'damaged';
      const seed = seedOf(header, keys);
      return typeof seed === 'string' ? seed : new SegmentReader(file, header, entry.at, seed);
    }
    return 'empty';
  }

  /** Another reader of this segment, at its start, for which no key has to be agreed. */
  again(): SegmentReader {
    return new SegmentReader(this.file, this.header, this.begunAt, this.seed);
  }

  /** Visits the whole entries that were added since the last read. It waits for `pause` after every few. */
  async read(visit: (entry: CallEntry) => void, pause?: () => Promise<void>): Promise<void> {
    for await (const lines of readLines(this.file, this.offset)) {
      for (const { bytes, end, whole } of lines) {
        if (!whole) return;
        this.offset = end;
        const entry = parseEntry(bytes);
        if (entry && OTHER_KINDS.has(entry.kind)) continue;
        const notes = entry && parseClear(callNotesSchema, entry);
        if (notes) this.visitCalls(entry, notes, visit);
        else this.damaged++;
      }
      await pause?.();
    }
  }

  private visitCalls(entry: Entry, notes: CallNote[], visit: (entry: CallEntry) => void): void {
    let lines: string[] | undefined;
    notes.forEach((note, index) => {
      const open = () => {
        const line = (lines ??= this.decrypt(entry))[index];
        return line === undefined ? undefined : (JSON.parse(line) as CallEvent[]);
      };
      visit({ note, open });
    });
  }

  /** A line for each call, or none if it is damaged. */
  private decrypt(entry: Entry): string[] {
    const { seq } = entry;
    const inOrder = Number.isInteger(seq) && seq > this.opened && seq <= MOST_ENTRIES;
    const plain = inOrder && this.ratchet.withKey(seq, (key) => decrypt(key, bodyOf(entry)));
    if (plain) {
      this.opened = seq;
      return plain.toString().split('\n');
    }
    this.damaged++;
    // A changed number may have run the ratchet past the good entries that follow.
    if (inOrder) this.ratchet = new Ratchet(this.seed);
    return [];
  }
}

const OTHER_KINDS: ReadonlySet<string> = new Set([
  'header',
  'checkpoint',
  'inherited',
  'pruned',
  'replaced',
  'end',
]);

function seedOf({ seeds }: Header, keys: KeyPair[]): Buffer | 'locked' | 'damaged' {
  for (const pair of keys) {
    const sealed = seeds.find(({ key }) => key === keyId(pair.public));
    if (sealed) return openSeed(sealed, pair) ?? 'damaged';
  }
  return 'locked';
}
