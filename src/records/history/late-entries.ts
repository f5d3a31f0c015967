import type { CallEvent } from '../events';

interface LateCall {
  /** For each segment with late entries of this call, the offset at which the last one ends. */
  offsets: Map<string, number>;
  /** The `version` at which its last late entry was found. */
  version: number;
  /** The segment in which the call was received, once that has been indexed. */
  origin?: string;
}

/** The events of some calls in one segment, as they were stored. */
type ReadEvents = (segment: string, callIds: Set<string>) => Promise<CallEvent[]>;

/**
 * An entry is late if its call began in another segment or had already ended, like an end after a
 * rotation or an acknowledgement. This tracks where they are, so that a call's events can be joined.
 */
export class LateEntries {
  private readonly calls = new Map<string, LateCall>();
  private readonly withoutOrigin = new Map<string, LateCall>();
  private readonly byOrigin = new Map<string, Map<string, LateCall>>();
  /** Rises with every late entry that is found. */
  version = 0;

  add(segment: string, offsets: Map<string, number>): void {
    for (const [callId, offset] of offsets) {
      const call: LateCall = this.calls.get(callId) ?? { offsets: new Map(), version: 0 };
      if (call.offsets.get(segment) === offset) continue;
      call.offsets.set(segment, offset);
      call.version = ++this.version;
      this.calls.set(callId, call);
      if (call.origin === undefined) this.withoutOrigin.set(callId, call);
    }
  }

  /** For each call that began in `segment` and has late entries, a number that changes with each new one. */
  checksumsIn(segment: string, beganThere: (callId: string) => boolean): [callId: string, sum: number][] {
    const calls = this.byOrigin.get(segment) ?? new Map<string, LateCall>();
    for (const [callId, call] of this.withoutOrigin) {
      if (!beganThere(callId)) continue;
      this.withoutOrigin.delete(callId);
      call.origin = segment;
      this.byOrigin.set(segment, calls.set(callId, call));
    }
    return [...calls].map(([callId, { offsets }]) => [callId, [...offsets.values()].reduce((a, b) => a + b)]);
  }

  /** Whether a call that began in `segment` may have gained a late entry since that version. */
  mayHaveChanged(segment: string, overlapping: string[], since: number): boolean {
    if (since === this.version) return false;
    const isNew = ({ version }: LateCall) => version > since;
    const couldFollow = (other: string) => other >= segment || overlapping.includes(other);
    if ([...(this.byOrigin.get(segment)?.values() ?? [])].some(isNew)) return true;
    const unplaced = [...this.withoutOrigin.values()];
    return unplaced.some((call) => isNew(call) && [...call.offsets.keys()].some(couldFollow));
  }

  /** Completes calls that were read from `origin` with their events in other segments. */
  async addTo(calls: Map<string, CallEvent[]>, origin: string, read: ReadEvents): Promise<void> {
    const wanted = new Map<string, Set<string>>();
    for (const callId of calls.keys()) {
      for (const segment of this.calls.get(callId)?.offsets.keys() ?? []) {
        if (segment !== origin) wanted.set(segment, (wanted.get(segment) ?? new Set<string>()).add(callId));
      }
    }
    const later: CallEvent[][] = [];
    for (const [segment, callIds] of [...wanted].sort(([a], [b]) => (a < b ? -1 : 1)))
      later.push(await read(segment, callIds));
    for (const event of later.flat().sort((a, b) => a.at - b.at)) {
      const events = calls.get(event.call_id);
      // Clocks can jump, so a late event is appended. It only moves ahead of newer evidence and acknowledgements.
      const precedes = ({ kind, at }: CallEvent) =>
        at <= event.at || (kind !== 'evidence' && kind !== 'acknowledged');
      events?.splice(events.findLastIndex(precedes) + 1, 0, event);
    }
  }

  /** Forgets the segments that were pruned. */
  keepOnly(segments: Set<string>): void {
    for (const segment of this.byOrigin.keys()) if (!segments.has(segment)) this.byOrigin.delete(segment);
    for (const [callId, { offsets, origin = '' }] of this.calls) {
      if ([...offsets.keys()].some((segment) => segments.has(segment))) continue;
      for (const calls of [this.calls, this.withoutOrigin, this.byOrigin.get(origin)]) calls?.delete(callId);
    }
  }
}
