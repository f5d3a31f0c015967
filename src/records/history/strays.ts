import type { CallEvent } from '../events';

interface Stray {
  /** Where the call's last stray ends, in each segment that has one. */
  entries: Map<string, number>;
  changedIn: number;
  /** The segment in which the call was received, once it has been met. */
  home?: Home;
}

interface Home {
  strays: Map<string, Stray>;
  changedIn: number;
}

/** The events of some calls in one segment, as they were stored. */
type Reading = (segment: string, callIds: Set<string>) => Promise<CallEvent[]>;

/** Where the entries lie that were written apart from the start of their call. There are few. */
export class Strays {
  private readonly calls = new Map<string, Stray>();
  private readonly homeless = new Map<string, Stray>();
  private readonly homes = new Map<string, Home>();
  /** Rises with every new stray. */
  generation = 0;

  note(segment: string, offsets: Map<string, number>): void {
    for (const [callId, offset] of offsets) {
      const stray: Stray = this.calls.get(callId) ?? { entries: new Map(), changedIn: 0 };
      if (stray.entries.get(segment) === offset) continue;
      stray.entries.set(segment, offset);
      stray.changedIn = ++this.generation;
      this.calls.set(callId, stray);
      if (stray.home) stray.home.changedIn = stray.changedIn;
      else this.homeless.set(callId, stray);
    }
  }

  /** For each call with strays that `segment` received, a number that changes with each new one. */
  marksIn(segment: string, received: (callId: string) => boolean): [callId: string, mark: number][] {
    const home: Home = this.homes.get(segment) ?? { strays: new Map(), changedIn: 0 };
    for (const [callId, stray] of this.homeless) {
      if (!received(callId)) continue;
      this.homeless.delete(callId);
      this.homes.set(segment, (stray.home = home));
      home.strays.set(callId, stray);
      home.changedIn = Math.max(home.changedIn, stray.changedIn);
    }
    return [...home.strays].map(([callId, { entries }]) => [
      callId,
      [...entries.values()].reduce((sum, offset) => sum + offset, 0),
    ]);
  }

  /** A call's strays lie in its own segment, a later one, or one that was written `alongside` it. */
  mayHaveChanged(segment: string, alongside: string[], since: number): boolean {
    if ((this.homes.get(segment)?.changedIn ?? 0) > since) return true;
    const follows = (other: string) => other >= segment || alongside.includes(other);
    for (const { changedIn, entries } of this.homeless.values()) {
      if (changedIn > since && [...entries.keys()].some(follows)) return true;
    }
    return false;
  }

  /** Adds to the events that `home` has of some calls those that lie in other segments. */
  async addTo(calls: Map<string, CallEvent[]>, home: string, read: Reading): Promise<void> {
    const wanted = new Map<string, Set<string>>();
    for (const callId of calls.keys()) {
      for (const segment of this.calls.get(callId)?.entries.keys() ?? []) {
        if (segment !== home) wanted.set(segment, (wanted.get(segment) ?? new Set<string>()).add(callId));
      }
    }
    const later: CallEvent[][] = [];
    for (const [segment, callIds] of [...wanted].sort(([a], [b]) => (a < b ? -1 : 1)))
      later.push(await read(segment, callIds));
    for (const event of later.flat().sort((a, b) => a.at - b.at)) {
      const events = calls.get(event.call_id);
      // The lifecycle keeps its stored order whatever the clock did. Only what may follow it goes by time.
      const precedes = ({ kind, at }: CallEvent) =>
        at <= event.at || (kind !== 'evidence' && kind !== 'acknowledged');
      events?.splice(events.findLastIndex(precedes) + 1, 0, event);
    }
  }

  keepOnly(segments: Set<string>): void {
    for (const segment of this.homes.keys()) if (!segments.has(segment)) this.homes.delete(segment);
    for (const [callId, { entries, home }] of this.calls) {
      if ([...entries.keys()].some((segment) => segments.has(segment))) continue;
      for (const strays of [this.calls, this.homeless, home?.strays]) strays?.delete(callId);
    }
  }
}
