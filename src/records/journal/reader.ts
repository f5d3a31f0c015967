import type { CallEvent } from '../events';
import type { KeyPair } from '../keys/key-pair';
import type { Header } from './entry';
import { listSegments } from './segment-files';
import { SegmentReader } from './segment-reader';

/** The reading side of one journal folder. It remembers which segments were locked or damaged. */
export class JournalReader {
  readonly locked = new Set<string>();
  readonly damaged = new Set<string>();

  constructor(
    readonly folder: string,
    private readonly keys: KeyPair[],
  ) {}

  /** Oldest first. */
  segments(): string[] {
    return listSegments(this.folder);
  }

  async open(segment: string): Promise<SegmentReader | undefined> {
    const reader = await SegmentReader.open(this.folder, segment, this.keys);
    if (typeof reader !== 'string') return reader;
    if (reader !== 'empty') this[reader].add(segment);
    return undefined;
  }

  /** A segment's events as they were stored: all of them, or those of some calls. */
  async events(segment: string, calls?: { has(callId: string): boolean }): Promise<CallEvent[]> {
    const reader = await this.open(segment);
    const events: CallEvent[] = [];
    await reader?.read((entry) => {
      if (calls?.has(entry.metadata.call) !== false) events.push(...(entry.open() ?? []));
    });
    if (reader?.damaged) this.damaged.add(segment);
    return events;
  }
}

/** The earlier segments that other processes were still writing when this one began. */
export function overlappingSegments({ segment, previous }: Header, segments: string[]): string[] {
  const unclosed = new Set(previous.filter(({ closed }) => !closed).map((head) => head.segment));
  // Two writers that begin at the same moment take the same number, and may not have seen each other.
  const sameNumber = `${segment.slice(0, segment.indexOf('-'))}-`;
  return segments.filter((other) => other < segment && (unclosed.has(other) || other.startsWith(sameNumber)));
}

/** Groups events by call. It leaves out a call whose `received` is not among them. */
export function byCall(events: CallEvent[]): Map<string, CallEvent[]> {
  const calls = new Map<string, CallEvent[]>();
  for (const event of events) {
    if (event.kind === 'received' && !calls.has(event.call_id)) calls.set(event.call_id, []);
    calls.get(event.call_id)?.push(event);
  }
  return calls;
}
