import { lstat } from 'node:fs/promises';
import { latestChangeOf } from '../fs/file-times';
import type { FileChange } from '../records/events';
import type { TestRun } from '../records/history/sessions';
import type { Changes } from './changes';

/** A session's last test run, and how it stands to the files as they are now. */
export interface TestStatus<Run = TestRun> {
  run: Run;
  /** The files that have changed since it began. Undefined if that is not known. */
  changed?: string[];
}

/**
 * `files` are those of the run's record. What its own command wrote does not count, as in `sed -i … && npm test`,
 * unless it went on after the tests.
 * What others changed while it ran does, since the tests may have read the file before.
 */
export async function testStatusOf<Run extends Pick<TestRun, 'started_at' | 'ended_at' | 'result'>>(
  run: Run,
  files: readonly FileChange[] | null,
  changes: Pick<Changes, 'changedSince'>,
): Promise<TestStatus<Run>> {
  const { followed_by } = run.result;
  // As in `git stash; npm test; git stash pop`, which leaves no trace of the files that were tested.
  if (!files || followed_by === 'checkout') return { run };
  const [sinceStart, sinceEnd] = await Promise.all(
    [run.started_at, run.ended_at].map((at) => changes.changedSince(at)),
  );
  if (!sinceStart || !sinceEnd) return { run };
  const changed = new Set([
    ...sinceEnd,
    ...files.flatMap(({ path, uncertain }) => (uncertain || followed_by ? path : [])),
  ]);
  const own = new Set(files.map(({ path }) => path));
  // A change counts from the scan that finds it, so `sinceStart` also has the edits made just before the run.
  for (const path of sinceStart.filter((each) => !own.has(each) && !changed.has(each))) {
    const stats = await lstat(path).catch(() => undefined);
    if (stats && latestChangeOf(stats) > run.started_at) changed.add(path);
  }
  return { run, changed: [...changed].sort() };
}
