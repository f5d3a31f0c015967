import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { byCall, type JournalReader, overlappingSegments } from '../journal/reader';
import { filesIn, sizeOf } from '../journal/segment-files';
import type { SegmentReader } from '../journal/segment-reader';
import { type CallRecord, recordOf } from '../record';
import { IndexPage, pageName } from './page';
import { Rows } from './rows';
import { LateEntries } from './late-entries';
import { summarize } from './summary';

/** What stays in memory for a segment after its page is evicted. */
interface SegmentInfo {
  size: number;
  reader: SegmentReader;
  overlapping: string[];
}

interface CachedAnswer {
  size: number;
  version: number;
  value: unknown;
}

interface Scan {
  reduce: (rows: Rows) => unknown;
  answers: Map<string, CachedAnswer> | undefined;
}

/** One segment's answer to a query. */
export interface SegmentAnswer<Value> {
  segment: string;
  value: Value;
  /** Every call in the parts still to come was received by this time. */
  restReceivedBy: number;
}

const PAGES_IN_MEMORY = 3;
const QUERIES_REMEMBERED = 8;
/** The newest page is stored again after this much, so that the next window has little to catch up on. */
const SAVE_EVERY_BYTES = 256 * 1024;

/** Answers queries a segment at a time, and remembers each answer until its segment's calls change. */
export class CallIndex {
  private readonly infos = new Map<string, SegmentInfo>();
  private readonly pages = new Map<string, IndexPage>();
  private readonly answers = new Map<string, Map<string, CachedAnswer>>();
  private readonly scans = new Set<Scan>();
  private readonly late = new LateEntries();
  private lock: Promise<unknown> = Promise.resolve();
  private completedTo: string | undefined;
  private oldest: string | undefined;

  constructor(
    readonly journal: JournalReader,
    private readonly folder: string,
    /** Awaited after every few ms of decrypting. */
    private readonly pause: () => Promise<void>,
  ) {}

  /** Newest segment first. `query` names what `reduce` works out; without it, nothing is remembered. */
  async *scan<Value>(
    query: string | undefined,
    reduce: (rows: Rows) => Value,
  ): AsyncGenerator<SegmentAnswer<Value>> {
    const segments = this.journal.segments();
    await this.forgetPruned(segments);
    const answers =
      query === undefined ? undefined : touchLru(this.answers, query, QUERIES_REMEMBERED, new Map());
    const scan: Scan = { reduce, answers };
    const overlapping = new Set<string>();
    this.scans.add(scan);
    try {
      for (const segment of segments.toReversed()) {
        overlapping.delete(segment);
        // The lock is held for one segment at a time, so that a quick query can overtake a slow one.
        const found = await this.exclusively(() => this.answer(segment, segments, scan));
        if (!found) continue;
        for (const other of found.info.overlapping) overlapping.add(other);
        const restReceivedBy = overlapping.size > 0 ? Infinity : found.info.reader.begunAt;
        yield { segment, value: found.value as Value, restReceivedBy };
      }
    } finally {
      this.scans.delete(scan);
    }
  }

  /** Brings the pages up to date: those that are missing, and those that have grown since last time. */
  async complete(): Promise<void> {
    const stored = new Set(filesIn(this.folder));
    const segments = this.journal.segments();
    // Only the first time looks for missing ones, since a locked or damaged segment never gets a page.
    const oldest =
      this.completedTo ?? segments.find((segment) => !stored.has(pageName(segment))) ?? segments.at(-1);
    this.completedTo = segments.at(-1);
    if (oldest === undefined) return;
    for await (const { segment } of this.scan(undefined, () => undefined)) if (segment <= oldest) return;
  }

  /** Whether any segment is locked. A missing key locks the oldest or the newest, so only those are tried. */
  async isLocked(): Promise<boolean> {
    const { journal } = this;
    const segments = journal.segments();
    for (const end of [segments[0], segments.at(-1)])
      if (end && !this.infos.has(end)) await journal.open(end);
    return segments.some((segment) => journal.locked.has(segment));
  }

  /** Whole records of calls that a scan met in `segment`. */
  async records(segment: string, callIds: Set<string>): Promise<Map<string, CallRecord | undefined>> {
    const read = async (from: string, wanted: Set<string>) =>
      this.pages.get(from)?.eventsOf(wanted) ?? this.journal.events(from, wanted);
    const calls = byCall(await read(segment, callIds));
    await this.late.addTo(calls, segment, read);
    return new Map([...calls].map(([callId, events]) => [callId, recordOf(events)]));
  }

  private async answer(segment: string, segments: string[], scan: Scan) {
    const info = await this.info(segment, segments);
    if (!info) return undefined;
    // Late entries are in newer segments, which the scan has indexed already, or in overlapping ones.
    for (const other of info.overlapping) await this.info(other, segments);

    const remembered = ({ answers }: Scan) => {
      const known = answers?.get(segment);
      const holds =
        known?.size === info.size && !this.late.mayHaveChanged(segment, info.overlapping, known.version);
      return holds ? known : undefined;
    };
    const known = remembered(scan);
    if (known) return { info, value: known.value };

    const rows = await this.rows(segment, segment === segments.at(-1));
    const work = ({ reduce, answers }: Scan) => {
      const value = reduce(rows);
      answers?.set(segment, { size: info.size, version: this.late.version, value });
      return value;
    };
    // Loading a page is most of the cost, so it also answers the other scans that are under way.
    for (const other of this.scans) if (other !== scan && other.answers && !remembered(other)) work(other);
    return { info, value: work(scan) };
  }

  private async info(segment: string, segments: string[]): Promise<SegmentInfo | undefined> {
    const size = sizeOf(this.journal.folder, segment);
    if (this.infos.get(segment)?.size !== size) {
      const page = await this.page(segment);
      if (!page) return undefined;
      const { reader } = page;
      this.infos.set(segment, { size, reader, overlapping: overlappingSegments(reader.header, segments) });
    }
    return this.infos.get(segment);
  }

  private async rows(segment: string, isNewest: boolean): Promise<Rows> {
    const page = await this.page(segment);
    if (!page) return new Rows();
    const { rows, lateChecksums } = page;
    const checksums = this.late.checksumsIn(segment, (callId) => rows.placeOf(callId) !== undefined);
    const stale = new Map(checksums.filter(([callId, checksum]) => lateChecksums.get(callId) !== checksum));
    if (stale.size > 0) {
      const records = await this.records(segment, new Set(stale.keys()));
      for (const [callId, checksum] of stale) {
        const [record, place] = [records.get(callId), rows.placeOf(callId)];
        if (record && place !== undefined) rows.set(place, summarize(record));
        lateChecksums.set(callId, checksum);
      }
    }
    const mayWait = isNewest && page.unsavedBytes < Math.min(page.reader.offset, SAVE_EVERY_BYTES);
    if (stale.size > 0 || (page.unsavedBytes > 0 && !mayWait)) await page.save();
    return rows;
  }

  private async page(segment: string): Promise<IndexPage | undefined> {
    const size = sizeOf(this.journal.folder, segment);
    let page = this.pages.get(segment);
    if (!page) {
      if (this.journal.locked.has(segment)) return undefined;
      const known = this.infos.get(segment)?.reader.rewound();
      // Loading a stored page is synchronous, so yield to the event loop before each.
      const reader = await (known ? setImmediate(known) : this.journal.open(segment));
      if (!reader) return undefined;
      page = new IndexPage(reader, this.folder, size);
    }
    touchLru(this.pages, segment, PAGES_IN_MEMORY, page);
    if (page.reader.offset < size) await page.catchUp(this.pause);
    this.late.add(segment, page.lateOffsets);
    return page;
  }

  private async forgetPruned(segments: string[]): Promise<void> {
    const present = new Set(segments);
    if (this.oldest === segments[0] && [...this.infos.keys()].every((name) => present.has(name))) return;
    this.oldest = segments[0];
    this.late.keepOnly(present);
    for (const bySegment of [this.infos, this.pages, ...this.answers.values()]) {
      for (const segment of bySegment.keys()) if (!present.has(segment)) bySegment.delete(segment);
    }
    const wanted = new Set(segments.map(pageName));
    const orphans = filesIn(this.folder).filter((name) => !wanted.has(name));
    await Promise.allSettled(orphans.map((name) => rm(join(this.folder, name))));
  }

  private exclusively<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.lock.then(step);
    this.lock = result.catch(() => undefined);
    return result;
  }
}

/** Gets or adds `key` in a least-recently-used cache of at most `most` entries. */
function touchLru<Value>(cache: Map<string, Value>, key: string, most: number, fresh: Value): Value {
  const value = cache.get(key) ?? fresh;
  cache.delete(key);
  cache.set(key, value);
  for (const old of cache.keys()) if (cache.size > most) cache.delete(old);
  return value;
}
