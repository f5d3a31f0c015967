import type { CallEvent } from '../events';
import { type CallMetadata, LONGEST_ENTRY } from './entry';
import { stringifyJson } from '../../json/exact-number';

/** The events of one call that are written together. */
export interface Batch {
  metadata: CallMetadata;
  events: string[];
  length: number;
}

/** In characters. Each may take three bytes of UTF-8, which is four of base64, and the entry must still fit. */
const LONGEST_BATCH = LONGEST_ENTRY / 5;

/** In characters. Shared entries stay small, since reading one call blocks while its whole entry is decrypted. */
const SHARED_ENTRY = 32 * 1024;

/** Events that wait for the next write, already as JSON, so that nothing can change them. */
export class EventQueue {
  private batches: Batch[] = [];
  private latest = new Map<string, Batch>();
  /** In characters. */
  length = 0;

  /** When the first of them happened. */
  get since(): number | undefined {
    return this.batches[0]?.metadata.at;
  }

  add(event: CallEvent): void {
    const json = serialize(event);
    let batch = this.latest.get(event.call_id);
    if (!batch || batch.length + json.length > LONGEST_BATCH) {
      batch = { metadata: { call: event.call_id, at: event.at, events: [] }, events: [], length: 0 };
      this.latest.set(event.call_id, batch);
      this.batches.push(batch);
    }
    batch.metadata.events.push(event.kind);
    if ('operation' in event) batch.metadata.operation = event.operation;
    batch.events.push(json);
    batch.length += json.length;
    this.length += json.length;
  }

  /** Removes a call, unless it may have changed something or some of its events were already written. */
  drop(callId: string): void {
    const batch = this.latest.get(callId);
    if (batch?.metadata.events[0] !== 'received') return;
    if (batch.metadata.operation && !batch.metadata.events.includes('failed_before_dispatch')) return;
    this.batches.splice(this.batches.lastIndexOf(batch), 1);
    this.latest.delete(callId);
    this.length -= batch.length;
  }

  /** Empties the queue, and groups its batches into entries. Each entry costs a cipher, so small batches share one. */
  take(): Batch[][] {
    const entries: Batch[][] = [];
    let length = Infinity;
    for (const batch of this.batches) {
      length += batch.length;
      if (length > SHARED_ENTRY) {
        entries.push([]);
        length = batch.length;
      }
      entries.at(-1)?.push(batch);
    }
    this.batches = [];
    this.latest = new Map();
    this.length = 0;
    return entries;
  }
}

const NOT_KEPT = '[not kept: too large for the journal]';

/** An event that is too large or too deep is still stored, without its arguments and result. */
function serialize(event: CallEvent): string {
  try {
    const json = stringifyJson(event);
    if (json.length <= LONGEST_BATCH) return json;
  } catch {
    // Its content is nested too deeply.
  }
  const bare = event.kind === 'received' ? { ...event, arguments_altered: true } : event;
  return JSON.stringify(bare, (key, value: unknown) => {
    if (key === 'arguments' || key === 'result') return NOT_KEPT;
    if (typeof value === 'string' && value.length > 16_384) return value.slice(0, 16_384) + NOT_KEPT;
    return Array.isArray(value) ? (value as unknown[]).slice(0, 100) : value;
  });
}
