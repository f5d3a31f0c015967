import type { Pruned } from './entry';

export interface SegmentUse {
  name: string;
  bytes: number;
  /** A writer is still adding to it, or recovery has yet to read it. */
  needed: boolean;
}

/** Which of the oldest segments must go to come within `room`, and the entry that tells `verify` so. */
export function planPruning(segments: SegmentUse[], room: number) {
  let total = segments.reduce((sum, { bytes }) => sum + bytes, 0);
  const remove: string[] = [];
  const kept: string[] = [];
  for (const [index, { name, bytes, needed }] of segments.entries()) {
    if (total <= room || index === segments.length - 1) {
      return remove.length > 0 ? { remove, note: { before: name, kept } satisfies Pruned } : undefined;
    }
    (needed ? kept : remove).push(name);
    if (!needed) total -= bytes;
  }
  return undefined;
}

export function wasPruned(segment: string, { before, kept }: Pruned): boolean {
  return segment < before && !kept.includes(segment);
}
