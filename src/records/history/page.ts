import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { orNothing } from '../../errors/caught';
import { VERSION } from '../../state/version';
import { type CallEvent, isTerminal } from '../events';
import { decrypt, deriveKey, encrypt } from '../journal/cipher';
import type { CallEntry, SegmentReader } from '../journal/segment-reader';
import { recordOf } from '../record';
import { Rows, type StoredRows } from './rows';
import { summarize } from './summary';

/** Goes into the key, so raising the number discards pages with an older layout. */
const PURPOSE = 'index 6';
const SALT_BYTES = 16;

/** Rows hold the classifier's verdicts, so each release builds its own pages. */
export const pageName = (segment: string) => `${segment}.${VERSION}`;

interface Stored {
  offset: number;
  rows: StoredRows;
  lateOffsets: [string, number][];
  lateChecksums: [string, number][];
}

/** Synchronous, since a filter reads every page, and these reads are quicker than a trip through the thread pool. */
function readStored(file: string, seed: Buffer): Stored | undefined {
  const bytes = orNothing(() => readFileSync(file));
  if (!bytes) return undefined;
  const plain = decrypt(deriveKey(seed, bytes.subarray(0, SALT_BYTES), PURPOSE), bytes.subarray(SALT_BYTES));
  return plain && (JSON.parse(plain.toString()) as Stored);
}

/**
 * The index of one segment: a row for each call that was received in it. An entry for a call that is
 * not open in this page is late: see `LateEntries`.
 */
export class IndexPage {
  readonly rows: Rows;
  /** For each call with late entries in this segment, the offset at which its last one ends. */
  readonly lateOffsets: Map<string, number>;
  /** For each row that includes late entries, their checksum. */
  readonly lateChecksums: Map<string, number>;
  private readonly file: string;
  private savedTo: number;
  private readonly open = new Map<string, { events: CallEvent[]; place: number }>();
  /** The late events of calls from other segments. A call is here only if this page has all of its events here. */
  private readonly lateEvents = new Map<string, CallEvent[]>();

  /** A stored page that is missing, damaged or ahead of its segment is built afresh. */
  constructor(
    readonly reader: SegmentReader,
    folder: string,
    segmentBytes: number,
  ) {
    this.file = join(folder, pageName(reader.header.segment));
    const found = readStored(this.file, reader.seed);
    const stored = found && found.offset <= segmentBytes ? found : undefined;
    this.savedTo = reader.offset = stored?.offset ?? 0;
    this.rows = new Rows(stored?.rows);
    this.lateOffsets = new Map(stored?.lateOffsets);
    this.lateChecksums = new Map(stored?.lateChecksums);
  }

  get unsavedBytes(): number {
    return this.reader.offset - this.savedTo;
  }

  /** This segment's events of these calls, if all are still in memory. */
  eventsOf(callIds: Set<string>): CallEvent[] | undefined {
    const held = [...callIds].map((callId) => this.open.get(callId)?.events ?? this.lateEvents.get(callId));
    return held.every((events) => events !== undefined) ? held.flat() : undefined;
  }

  async catchUp(pause: () => Promise<void>): Promise<void> {
    // Most calls end a few entries after they began, so a row is not worked out until it must be.
    const outdated = new Map<number, CallEvent[]>();
    let length = this.rows.length;
    try {
      await this.reader.read((entry) => {
        const { call, events: kinds } = entry.metadata;
        const known = this.open.get(call);
        if (!known && kinds[0] !== 'received') return this.addLate(entry);
        const added = entry.open();
        if (!added) return;
        const { events, place } = known ?? { events: [], place: length++ };
        events.push(...added);
        if (added.some(({ kind }) => isTerminal(kind))) {
          this.open.delete(call);
          outdated.delete(place);
          this.updateRow(place, events);
        } else {
          this.open.set(call, { events, place });
          outdated.set(place, events);
        }
      }, pause);
    } finally {
      for (const [place, events] of outdated) this.updateRow(place, events);
    }
  }

  /** The index only saves time, so failing to store it is no error. */
  async save(): Promise<void> {
    const stored: Stored = {
      offset: (this.savedTo = this.reader.offset),
      rows: this.rows.stored,
      lateOffsets: [...this.lateOffsets],
      lateChecksums: [...this.lateChecksums],
    };
    const salt = randomBytes(SALT_BYTES);
    const sealed = encrypt(deriveKey(this.reader.seed, salt, PURPOSE), JSON.stringify(stored));
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 })
      .then(() => writeFileAtomic(this.file, Buffer.concat([salt, sealed]), { mode: 0o600, fsync: false }))
      .catch(() => undefined);
  }

  private updateRow(place: number, events: CallEvent[]): void {
    const record = recordOf(events);
    if (!record) return;
    this.rows.set(place, summarize(record));
    this.lateChecksums.delete(record.call_id);
  }

  private addLate(entry: CallEntry): void {
    const { call } = entry.metadata;
    if (!this.lateOffsets.has(call) && !this.rows.has(call)) this.lateEvents.set(call, []);
    this.lateEvents.get(call)?.push(...(entry.open() ?? []));
    this.lateOffsets.set(call, this.reader.offset);
  }
}
