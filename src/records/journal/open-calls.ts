import { isTerminal } from '../events';
import type { CallMetadata, OpenCall } from './entry';

/** The calls that a writer has begun and not ended, worked out from their unencrypted metadata. */
export class OpenCalls {
  private readonly calls = new Map<string, OpenCall>();

  get size(): number {
    return this.calls.size;
  }

  list(): OpenCall[] {
    return [...this.calls.values()];
  }

  add(calls: OpenCall[]): void {
    for (const call of calls) this.calls.set(call.call_id, call);
  }

  apply({ call, at, events, operation }: CallMetadata): void {
    if (events.some(isTerminal)) return void this.calls.delete(call);
    const known = this.calls.get(call);
    const dispatched = events.includes('dispatched') || events.includes('adopted');
    if (!dispatched && (known || !events.includes('received'))) return;
    const since = known?.dispatched ? known.since : at;
    this.calls.set(call, { call_id: call, dispatched, since, operation: operation ?? known?.operation });
  }
}
