import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { byCall, type JournalReader, writtenAlongside } from '../journal/reader';
import { filesIn, sizeOf } from '../journal/segment-files';
import type { SegmentReader } from '../journal/segment-reader';
import { type CallRecord, recordOf } from '../record';
import { Page, pageName } from './page';
import { Rows } from './rows';
import { Strays } from './strays';
import { summarize } from './summary';

/** All that stays in memory for a segment. */
interface Outline {
  size: number;
  reader: SegmentReader;
  alongside: string[];
}

interface Answer {
  size: number;
  generation: number;
  value: unknown;
}

interface Scan {
  reduce: (rows: Rows) => unknown;
  answers: Map<string, Answer> | undefined;
}

/** One segment's share of a query. */
export interface Part<Value> {
  segment: string;
  value: Value;
  /** Every call in the parts still to come was received by this time. */
  restBefore: number;
}

const PAGES_IN_MEMORY = 3;
const QUERIES_REMEMBERED = 8;
/** The newest page is stored again after this much, so that the next window has little to catch up on. */
const SAVE_EVERY_BYTES = 256 * 1024;

/** Answers queries a segment at a time, and remembers each answer until its segment's calls change. */
export class CallIndex {
  private readonly outlines = new Map<string, Outline>();
  private readonly pages = new Map<string, Page>();
  private readonly answers = new Map<string, Map<string, Answer>>();
  private readonly scans = new Set<Scan>();
  private readonly strays = new Strays();
  private turn: Promise<unknown> = Promise.resolve();
  private completedTo: string | undefined;
  private oldest: string | undefined;

  constructor(
    readonly journal: JournalReader,
    private readonly folder: string,
    /** Awaited after every few ms of decrypting. */
    private readonly pause: () => Promise<void>,
  ) {}

  /** Newest segment first. `query` names what `reduce` works out; without it, nothing is remembered. */
  async *scan<Value>(query: string | undefined, reduce: (rows: Rows) => Value): AsyncGenerator<Part<Value>> {
    const segments = this.journal.segments();
    await this.forgetPruned(segments);
    const answers = query === undefined ? undefined : use(this.answers, query, QUERIES_REMEMBERED, new Map());
    const scan: Scan = { reduce, answers };
    const overlapping = new Set<string>();
    this.scans.add(scan);
    try {
      for (const segment of segments.toReversed()) {
        overlapping.delete(segment);
        // Taking turns by the segment lets a quick query pass a slow one.
        const found = await this.inTurn(() => this.answer(segment, segments, scan));
        if (!found) continue;
        for (const other of found.outline.alongside) overlapping.add(other);
        yield {
          segment,
          value: found.value as Value,
          restBefore: overlapping.size > 0 ? Infinity : found.outline.reader.begunAt,
        };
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

  /** Whether any segment is. A key is lost at one moment, so it shows at one of the two ends. */
  async isLocked(): Promise<boolean> {
    const { journal } = this;
    const segments = journal.segments();
    for (const end of [segments[0], segments.at(-1)])
      if (end && !this.outlines.has(end)) await journal.open(end);
    return segments.some((segment) => journal.locked.has(segment));
  }

  /** Whole records of calls that a scan met in `segment`. */
  async records(segment: string, callIds: Set<string>): Promise<Map<string, CallRecord | undefined>> {
    const read = async (from: string, wanted: Set<string>) =>
      this.pages.get(from)?.eventsOf(wanted) ?? this.journal.events(from, wanted);
    const calls = byCall(await read(segment, callIds));
    await this.strays.addTo(calls, segment, read);
    return new Map([...calls].map(([callId, events]) => [callId, recordOf(events)]));
  }

  private async answer(segment: string, segments: string[], scan: Scan) {
    const outline = await this.outline(segment, segments);
    if (!outline) return undefined;
    // Strays lie in later segments, which the scan has passed, or in those written alongside.
    for (const other of outline.alongside) await this.outline(other, segments);

    const remembered = ({ answers }: Scan) => {
      const known = answers?.get(segment);
      const holds =
        known?.size === outline.size &&
        !this.strays.mayHaveChanged(segment, outline.alongside, known.generation);
      return holds ? known : undefined;
    };
    const known = remembered(scan);
    if (known) return { outline, value: known.value };

    const rows = await this.rows(segment, segment === segments.at(-1));
    const work = ({ reduce, answers }: Scan) => {
      const value = reduce(rows);
      answers?.set(segment, { size: outline.size, generation: this.strays.generation, value });
      return value;
    };
    // Loading a page is most of the cost, so the other scans under way get their share of it now.
    for (const other of this.scans) if (other !== scan && other.answers && !remembered(other)) work(other);
    return { outline, value: work(scan) };
  }

  private async outline(segment: string, segments: string[]): Promise<Outline | undefined> {
    const size = sizeOf(this.journal.folder, segment);
    if (this.outlines.get(segment)?.size !== size) {
      const page = await this.page(segment);
      if (!page) return undefined;
      const { reader } = page;
      this.outlines.set(segment, {
        size,
        reader,
        alongside: writtenAlongside(reader.header, segments),
      });
    }
    return this.outlines.get(segment);
  }

  private async rows(segment: string, isNewest: boolean): Promise<Rows> {
    const page = await this.page(segment);
    if (!page) return new Rows();
    const { rows, applied } = page;
    const marks = this.strays.marksIn(segment, (callId) => rows.placeOf(callId) !== undefined);
    const stale = new Map(marks.filter(([callId, mark]) => applied.get(callId) !== mark));
    if (stale.size > 0) {
      const records = await this.records(segment, new Set(stale.keys()));
      for (const [callId, mark] of stale) {
        const [record, place] = [records.get(callId), rows.placeOf(callId)];
        if (record && place !== undefined) rows.set(place, summarize(record));
        applied.set(callId, mark);
      }
    }
    const mayWait = isNewest && page.unsavedBytes < Math.min(page.reader.offset, SAVE_EVERY_BYTES);
    if (stale.size > 0 || (page.unsavedBytes > 0 && !mayWait)) await page.save();
    return rows;
  }

  private async page(segment: string): Promise<Page | undefined> {
    const size = sizeOf(this.journal.folder, segment);
    let page = this.pages.get(segment);
    if (!page) {
      if (this.journal.locked.has(segment)) return undefined;
      const known = this.outlines.get(segment)?.reader.again();
      // Loading a page does not wait, and a scan must let calls through between two of them.
      const reader = await (known ? setImmediate(known) : this.journal.open(segment));
      if (!reader) return undefined;
      page = new Page(reader, this.folder, size);
    }
    use(this.pages, segment, PAGES_IN_MEMORY, page);
    if (page.reader.offset < size) await page.catchUp(this.pause);
    this.strays.note(segment, page.strays);
    return page;
  }

  private async forgetPruned(segments: string[]): Promise<void> {
    const present = new Set(segments);
    if (this.oldest === segments[0] && [...this.outlines.keys()].every((name) => present.has(name))) return;
    this.oldest = segments[0];
    this.strays.keepOnly(present);
    for (const bySegment of [this.outlines, this.pages, ...this.answers.values()]) {
      for (const segment of bySegment.keys()) if (!present.has(segment)) bySegment.delete(segment);
    }
    const wanted = new Set(segments.map(pageName));
    const orphans = filesIn(this.folder).filter((name) => !wanted.has(name));
    await Promise.allSettled(orphans.map((name) => rm(join(this.folder, name))));
  }

  private inTurn<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(step);
    this.turn = result.catch(() => undefined);
    return result;
  }
}

/** Gets or adds `key` in a map that keeps only the `most` that were used last. */
function use<Value>(cache: Map<string, Value>, key: string, most: number, fresh: Value): Value {
  const value = cache.get(key) ?? fresh;
  cache.delete(key);
  cache.set(key, value);
  for (const old of cache.keys()) if (cache.size > most) cache.delete(old);
  return value;
}
