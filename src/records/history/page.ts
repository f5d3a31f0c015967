import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { VERSION } from '../../state/version';
import { type CallEvent, isTerminal } from '../events';
import { decrypt, deriveKey, encrypt } from '../journal/cipher';
import type { CallEntry, SegmentReader } from '../journal/segment-reader';
import { recordOf } from '../record';
import { Rows, type StoredRows } from './rows';
import { summarize } from './summary';

const PURPOSE = 'index 3';
const SALT_BYTES = 16;

/** Rows hold the classifier's verdicts, so each release builds its own pages. */
export const pageName = (segment: string) => `${segment}.${VERSION}`;

interface Stored {
  offset: number;
  rows: StoredRows;
  strays: [string, number][];
  applied: [string, number][];
}

/** A filter reads every page, and waiting for the thread pool would take longer than these small reads. */
function readStored(file: string, seed: Buffer): Stored | undefined {
  try {
    const bytes = readFileSync(file);
    const plain = decrypt(
      deriveKey(seed, bytes.subarray(0, SALT_BYTES), PURPOSE),
      bytes.subarray(SALT_BYTES),
    );
    return plain && (JSON.parse(plain.toString()) as Stored);
  } catch {
    return undefined;
  }
}

/**
 * The index of one segment: a row for each call that was received in it. An entry for a call that is
 * not open in this page, such as an end after a rotation or an acknowledgement, is a stray.
 */
export class Page {
  readonly rows: Rows;
  /** For each call with strays in this segment, the offset at which its last one ends. */
  readonly strays: Map<string, number>;
  /** For each row that takes account of strays, their mark. */
  readonly applied: Map<string, number>;
  private readonly file: string;
  private savedTo: number;
  private readonly open = new Map<string, { events: CallEvent[]; place: number }>();
  /** The strays of calls from other segments, where this reading has met all of them. */
  private readonly foreign = new Map<string, CallEvent[]>();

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
    this.strays = new Map(stored?.strays);
    this.applied = new Map(stored?.applied);
  }

  get unsavedBytes(): number {
    return this.reader.offset - this.savedTo;
  }

  /** All that the segment has of these calls, if that is at hand. It spares reading the segment again. */
  eventsOf(callIds: Set<string>): CallEvent[] | undefined {
    const held = [...callIds].map((callId) => this.open.get(callId)?.events ?? this.foreign.get(callId));
    return held.every((events) => events !== undefined) ? held.flat() : undefined;
  }

  async catchUp(pause: () => Promise<void>): Promise<void> {
    // Most calls end a few entries after they began, so a row is not worked out until it must be.
    const unsettled = new Map<number, CallEvent[]>();
    let length = this.rows.length;
    try {
      await this.reader.read((entry) => {
        const { call, events: kinds } = entry.note;
        const known = this.open.get(call);
        if (!known && kinds[0] !== 'received') return this.addStray(entry);
        const added = entry.open();
        if (!added) return;
        const { events, place } = known ?? { events: [], place: length++ };
        events.push(...added);
        if (added.some(({ kind }) => isTerminal(kind))) {
          this.open.delete(call);
          unsettled.delete(place);
          this.settle(place, events);
        } else {
          this.open.set(call, { events, place });
          unsettled.set(place, events);
        }
      }, pause);
    } finally {
      for (const [place, events] of unsettled) this.settle(place, events);
    }
  }

  /** The index only saves time, so failing to store it is no error. */
  async save(): Promise<void> {
    const stored: Stored = {
      offset: (this.savedTo = this.reader.offset),
      rows: this.rows.stored,
      strays: [...this.strays],
      applied: [...this.applied],
    };
    const salt = randomBytes(SALT_BYTES);
    const sealed = encrypt(deriveKey(this.reader.seed, salt, PURPOSE), JSON.stringify(stored));
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 })
      .then(() => writeFileAtomic(this.file, Buffer.concat([salt, sealed]), { mode: 0o600, fsync: false }))
      .catch(() => undefined);
  }

  private settle(place: number, events: CallEvent[]): void {
    const record = recordOf(events);
    if (!record) return;
    this.rows.set(place, summarize(record));
    this.applied.delete(record.call_id);
  }

  private addStray(entry: CallEntry): void {
    const { call } = entry.note;
    if (!this.strays.has(call) && !this.rows.has(call)) this.foreign.set(call, []);
    this.foreign.get(call)?.push(...(entry.open() ?? []));
    this.strays.set(call, this.reader.offset);
  }
}
