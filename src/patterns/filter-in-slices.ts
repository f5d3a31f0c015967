import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 20;

/** `filter` for a long list and a costly test: it lets the event loop turn, and stops when `signal` aborts. */
export async function filterInSlices<Item>(
  items: readonly Item[],
  test: (item: Item) => boolean,
  signal: AbortSignal,
): Promise<Item[]> {
  const kept: Item[] = [];
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    if (test(item)) kept.push(item);
    if (performance.now() < sliceEnd) continue;
    await nextTurn(undefined, { signal });
    sliceEnd = performance.now() + SLICE_MS;
  }
  return kept;
}
