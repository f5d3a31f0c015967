import { isTerminal } from '../events';
import type { Batch } from './event-queue';

/** Where a batch was written. */
export interface Copy {
  segment: string;
  /** The offset at which its entry ends. */
  end: number;
  /** The public keys for which that segment is encrypted. */
  recipients: string[];
}

/** Keeps what was written of each call until it ends, so that it can be written again if its segment is lost. */
export class ReplayBuffer {
  private readonly calls = new Map<string, Map<Batch, Copy[]>>();

  add(batch: Batch, copy: Copy): void {
    const { call, events } = batch.metadata;
    if (events.some(isTerminal)) return void this.calls.delete(call);
    if (events[0] === 'received' && !this.calls.has(call)) this.calls.set(call, new Map());
    const batches = this.calls.get(call);
    batches?.set(batch, [...(batches.get(batch) ?? []), copy]);
  }

  /** The batches of which no copy can be read. */
  lost(isReadable: (copy: Copy) => boolean): Batch[] {
    return [...this.calls.values()]
      .flatMap((batches) => [...batches])
      .flatMap(([batch, copies]) => (copies.some(isReadable) ? [] : [batch]));
  }
}
