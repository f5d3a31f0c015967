import type { CallTimes } from '../record';
import { type CallFilter, compileFilter } from './filter';
import { jobTextOf } from './kinds';
import { sessionOf, type SessionSummary, sumSessions } from './sessions';
import type { CallSummary, SharedFields } from './summary';

/** What many rows have in common: their shared fields, and which times they have besides `received`. */
interface Template {
  shared: SharedFields;
  timeNames: (keyof CallTimes)[];
}

/** `offsets` has the ms from receipt to each of the template's `timeNames`. */
type Row = [
  template: number,
  id: string,
  mainArgument: string,
  received: number,
  duration: number | null,
  ...offsets: number[],
];

export interface StoredRows {
  templates: Template[];
  rows: Row[];
}

/**
 * The summaries of one page, in the order of receipt. They are packed into about a quarter of their
 * JSON. A query reads every page, so it filters packed rows and unpacks only those that it returns.
 */
export class Rows {
  private templatesByText: Map<string, number> | undefined;
  private positions: Map<string, number> | undefined;

  constructor(readonly stored: StoredRows = { templates: [], rows: [] }) {}

  get length(): number {
    return this.stored.rows.length;
  }

  /** Builds a map on first use. For a single look-up, `has` is cheaper. */
  placeOf(callId: string): number | undefined {
    if (!this.positions) {
      const positions = (this.positions = new Map<string, number>());
      this.stored.rows.forEach((row, place) => positions.set(row[1], place));
    }
    return this.positions.get(callId);
  }

  has(callId: string): boolean {
    return this.stored.rows.some((row) => row[1] === callId);
  }

  set(place: number, { call_id, mainArgument, duration_ms, times, ...shared }: CallSummary): void {
    const { received } = times;
    const timeNames = (Object.keys(times) as Template['timeNames']).filter((name) => name !== 'received');
    const offsets = timeNames.map((name) => (times[name] ?? received) - received);
    const template = this.indexOfTemplate({ shared, timeNames });
    this.stored.rows[place] = [template, call_id, mainArgument, received, duration_ms, ...offsets];
    this.positions?.set(call_id, place);
  }

  /** Newest first. */
  latest(filter: CallFilter, limit: number): CallSummary[] {
    return this.matching(filter)
      .reverse()
      .sort((a, b) => b[3] - a[3])
      .slice(0, limit)
      .map((row) => this.unpack(row));
  }

  sessions(filter: CallFilter): SessionSummary[] {
    // Rows of one template count alike, so only the latest is unpacked and multiplied.
    const tallies = new Map<number, { row: Row; calls: number; first_at: number; last_at: number }>();
    for (const row of this.matching(filter)) {
      const received = row[3];
      const tally = tallies.get(row[0]) ?? { row, calls: 0, first_at: received, last_at: received };
      if (tally.calls++ === 0) tallies.set(row[0], tally);
      if (received >= tally.last_at) tally.row = row;
      tally.first_at = Math.min(tally.first_at, received);
      tally.last_at = Math.max(tally.last_at, received);
    }
    return sumSessions(
      [...tallies.values()].map(({ row, calls, ...span }) => ({
        ...sessionOf(this.unpack(row), calls),
        ...span,
      })),
    );
  }

  private matching(filter: CallFilter): Row[] {
    const compiled = compileFilter(filter);
    const tests = this.stored.templates.map(({ shared }) => compiled(shared));
    return this.stored.rows.filter((row) => tests[row[0]]?.(row[1], row[2], row[3], this.jobText));
  }

  private readonly jobText = (callId: string): string | undefined => {
    const row = this.stored.rows[this.placeOf(callId) ?? -1];
    return row && jobTextOf((this.stored.templates[row[0]] as Template).shared, row[2]);
  };

  private unpack([template, call_id, mainArgument, received, duration_ms, ...offsets]: Row): CallSummary {
    const { shared, timeNames } = this.stored.templates[template] as Template;
    const times: CallTimes = { received };
    timeNames.forEach((name, index) => (times[name] = received + (offsets[index] ?? 0)));
    return { call_id, mainArgument, duration_ms, times, ...shared };
  }

  private indexOfTemplate(template: Template): number {
    const { templates } = this.stored;
    this.templatesByText ??= new Map(templates.map((each, number) => [JSON.stringify(each), number]));
    const text = JSON.stringify(template);
    const number = this.templatesByText.get(text) ?? templates.push(template) - 1;
    this.templatesByText.set(text, number);
    return number;
  }
}
