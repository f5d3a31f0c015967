import type { Step } from './change-set';
import type { ChangeStore } from './store/change-store';
import { Batch } from './tree/batch';
import { readBlobs, type WantedBlob } from './tree/git';
import type { Version } from './version';

/** Git is asked for about this much at a time. */
const BATCH_BYTES = 4 * 1024 * 1024;
/** The share of the store that one call's files from git may take. */
const SHARE = 0.25;

/** Finds the content of files that a command changed before the store had a copy of them. It changes `steps`. */
export async function findMissingCopies(store: ChangeStore, steps: readonly Step[]): Promise<void> {
  const lacking = () =>
    steps.flatMap(({ path, before }) => (before?.kind === 'file' && !before.copy ? [{ path, before }] : []));
  const batches: { repository: string; bytes: number; wanted: (WantedBlob & { before: Version })[] }[] = [];
  for (const { path, before } of lacking()) {
    if (!before.blob) continue;
    const { repository, oid } = before.blob;
    let batch = batches.at(-1);
    if (batch?.repository !== repository || batch.bytes > BATCH_BYTES)
      batches.push((batch = { repository, bytes: 0, wanted: [] }));
    batch.bytes += before.size;
    batch.wanted.push({ path, oid, size: before.size, before });
  }
  let room = store.folder.limits().undoBytes * SHARE;
  for (const { repository, wanted } of batches) {
    if (room <= 0) break;
    const blobs = await readBlobs(repository, wanted);
    const keep = async (each: (typeof wanted)[number]) => {
      const bytes = blobs.get(each);
      const { id, copy } = (bytes && (await store.keep(each.path, bytes).catch(() => undefined))) ?? {};
      if (copy && (each.before.id ?? id) === id) Object.assign(each.before, { id, copy, blob: undefined });
      room -= copy?.length ?? 0;
    };
    const copying = new Batch(store);
    for (const each of wanted) await copying.add(keep(each), each.size);
    await copying.finish();
  }

  // A file that was moved keeps its size and mtime, and was copied under its new name.
  const keyOf = ({ size, modifiedAt }: Version) => `${size} ${modifiedAt}`;
  const deleted = steps.filter(({ before, after }) => before?.kind === 'file' && !after);
  const sources = countBy(deleted.flatMap(({ before }) => (before ? keyOf(before) : [])));
  const arrivals = steps.flatMap(({ after }) => (after?.copy ? [[keyOf(after), after] as const] : []));
  const [targets, arrived] = [countBy(arrivals.map(([key]) => key)), new Map(arrivals)];
  for (const { before } of deleted) {
    if (!before || before.id !== undefined) continue;
    const key = keyOf(before);
    const { id, copy } = arrived.get(key) ?? {};
    if (sources.get(key) === 1 && targets.get(key) === 1) Object.assign(before, { id, copy });
  }
}

function countBy(keys: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}
