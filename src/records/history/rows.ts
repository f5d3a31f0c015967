import type { CallTimes } from '../record';
import { type CallFilter, type Sameness, sieveOf } from './filter';
import { sessionOf, type SessionSummary, sumSessions } from './sessions';
import type { CallSummary } from './summary';

/** All that a row may have in common with others, and which moments it has. */
interface Kind {
  shared: Sameness;
  moments: (keyof CallTimes)[];
}

/** `later` has the ms from receipt to each of its kind's moments. */
type Row = [
  kind: number,
  id: string,
  mainArgument: string,
  received: number,
  duration: number | null,
  ...later: number[],
];

export interface StoredRows {
  kinds: Kind[];
  rows: Row[];
}

/**
 * The summaries of one page, in the order of receipt. A query goes through every page, so it works on
 * them as they are stored, in a quarter of their JSON, and unpacks only those that it returns.
 */
export class Rows {
  private kindsByText: Map<string, number> | undefined;
  private positions: Map<string, number> | undefined;

  constructor(readonly stored: StoredRows = { kinds: [], rows: [] }) {}

  get length(): number {
    return this.stored.rows.length;
  }

  /** For many look-ups, where `has` is for one. */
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
    const moments = (Object.keys(times) as Kind['moments']).filter((moment) => moment !== 'received');
    const later = moments.map((moment) => (times[moment] ?? received) - received);
    const kind = this.numberOf({ shared, moments });
    this.stored.rows[place] = [kind, call_id, mainArgument, received, duration_ms, ...later];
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
    // Rows of one kind add the same to their session, so one of each stands for the rest.
    const tallies = new Map<number, { row: Row; calls: number; first_at: number; last_at: number }>();
    for (const row of this.matching(filter)) {
      const received = row[3];
      const tally = tallies.get(row[0]) ?? { row, calls: 0, first_at: received, last_at: received };
      if (tally.calls++ === 0) tallies.set(row[0], tally);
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
    const sieve = sieveOf(filter);
    const tests = this.stored.kinds.map(({ shared }) => sieve(shared));
    return this.stored.rows.filter((row) => tests[row[0]]?.(row[1], row[2], row[3]));
  }

  private unpack([kind, call_id, mainArgument, received, duration_ms, ...later]: Row): CallSummary {
    const { shared, moments } = this.stored.kinds[kind] as Kind;
    const times: CallTimes = { received };
    moments.forEach((moment, index) => (times[moment] = received + (later[index] ?? 0)));
    return { call_id, mainArgument, duration_ms, times, ...shared };
  }

  private numberOf(kind: Kind): number {
    const { kinds } = this.stored;
    this.kindsByText ??= new Map(kinds.map((each, number) => [JSON.stringify(each), number]));
    const text = JSON.stringify(kind);
    const number = this.kindsByText.get(text) ?? kinds.push(kind) - 1;
    this.kindsByText.set(text, number);
    return number;
  }
}
