import type { CallEvent } from '../events';
import { keyId, type KeyPair } from '../keys/key-pair';
import { decrypt, openSeed, Ratchet } from './cipher';
import {
  bodyOf,
  type CallMetadata,
  callsEntrySchema,
  type Entry,
  type Header,
  headerSchema,
  MAX_ENTRIES,
  parseClear,
  parseEntry,
  SIGNED_KINDS,
} from './entry';
import { readLines, segmentPath } from './segment-files';
import { parseJson } from '../../json/parse';

/** One call's part of an entry. */
export interface CallEntry {
  metadata: CallMetadata;
  /** Decrypts it. Undefined if it is damaged. Call it only inside `visit`, since keys come in order. */
  open(): CallEvent[] | undefined;
}

/** Reads one segment's calls. It skips damaged entries and counts them. `verify` says what is wrong. */
export class SegmentReader {
  /** Where the next `read` starts. */
  offset = 0;
  damaged = 0;
  private ratchet: Ratchet;
  /** The last entry that was decrypted. The ratchet cannot say, since it is reset after damage. */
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
    const file = segmentPath(folder, segment);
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

  /** A new reader at the start of this segment. It reuses the seed, which is slow to decrypt. */
  rewound(): SegmentReader {
    return new SegmentReader(this.file, this.header, this.begunAt, this.seed);
  }

  /** Visits the whole entries that were added since the last read. It awaits `pause` after each chunk. */
  async read(visit: (entry: CallEntry) => void, pause?: () => Promise<void>): Promise<void> {
    for await (const lines of readLines(this.file, this.offset)) {
      for (const { bytes, end, whole } of lines) {
        if (!whole) return;
        this.offset = end;
        const entry = parseEntry(bytes);
        if (entry && OTHER_KINDS.has(entry.kind)) continue;
        const calls = entry && parseClear(callsEntrySchema, entry);
        if (calls) this.visitCalls(entry, calls, visit);
        else this.damaged++;
      }
      await pause?.();
    }
  }

  private visitCalls(entry: Entry, calls: CallMetadata[], visit: (entry: CallEntry) => void): void {
    let lines: string[] | undefined;
    calls.forEach((metadata, index) => {
      const open = () => {
        const line = (lines ??= this.decrypt(entry))[index];
        return line === undefined ? undefined : (parseJson(line) as CallEvent[]);
      };
      visit({ metadata, open });
    });
  }

  /** A line for each call, or none if it is damaged. */
  private decrypt(entry: Entry): string[] {
    const { seq } = entry;
    const inOrder = Number.isInteger(seq) && seq > this.opened && seq <= MAX_ENTRIES;
    const plain = inOrder && this.ratchet.withKey(seq, (key) => decrypt(key, bodyOf(entry)));
    if (plain) {
      this.opened = seq;
      return plain.toString().split('\n');
    }
    this.damaged++;
    // A damaged `seq` may have advanced the ratchet past the good entries that follow.
    if (inOrder) this.ratchet = new Ratchet(this.seed);
    return [];
  }
}

const OTHER_KINDS: ReadonlySet<string> = new Set(['header', ...SIGNED_KINDS]);

function seedOf({ seeds }: Header, keys: KeyPair[]): Buffer | 'locked' | 'damaged' {
  for (const pair of keys) {
    const sealed = seeds.find(({ key }) => key === keyId(pair.public));
    if (sealed) return openSeed(sealed, pair) ?? 'damaged';
  }
  return 'locked';
}
