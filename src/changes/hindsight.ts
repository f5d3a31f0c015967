// What can be told of a command's changes only once it has ended.
import { clockSlack, type CommandWatch } from './attribution';
import { graver, type Step } from './change-set';
import { statsOf } from './read-path';
import { mentions } from './scope';
import type { Version } from './version';

/** Changes that lie further apart than this are not one piece of work. A stopped command was mostly waiting. */
const PAUSE_MS = { ended: 10_000, stopped: 3000 };

type Ended = Pick<CommandWatch, 'scope' | 'steps' | 'startedAt' | 'endedAt'>;

/**
 * Nothing reports who wrote a file, and while a server or a long test runs, the user works in other editors and
 * terminals. A command's own work follows on from its start or leads up to its end, so what it does not name
 * and lies apart from both is in doubt. To take back a deletion loses nothing, so those are not.
 */
export function doubtIsolated({ scope, steps, startedAt, endedAt }: Ended, wasStopped: boolean): void {
  const pause = wasStopped ? PAUSE_MS.stopped : PAUSE_MS.ended;
  const timeOf = ({ after }: Step) => (after?.kind === 'file' ? (after.modifiedAt ?? 0) : 0);
  const inOrder = steps.toSorted((a, b) => timeOf(a) - timeOf(b));
  let from = startedAt;
  for (const at of inOrder.map(timeOf)) if (at > from && at - from <= pause) from = at;
  let until = wasStopped ? Infinity : (endedAt ?? Infinity);
  for (const at of inOrder.map(timeOf).reverse()) if (at < until && until - at <= pause) until = at;
  for (const step of steps)
    if (timeOf(step) > from && timeOf(step) < until && !mentions(scope, step.path))
      step.doubt = graver(step.doubt, 'isolated');
}

/** Marks the files that were moved in from an ignored path, or from outside the workspace. */
export function markMovedIn({ scope, steps, startedAt }: Ended): void {
  const isOlder = (time = 0) => time > 0 && time < startedAt - clockSlack(time);
  // A file that is moved keeps its size and mtime.
  const keyOf = (version: Version | null) => `${version?.size} ${version?.modifiedAt}`;
  const sources = new Set(steps.map(({ before }) => keyOf(before)));
  // From another file system, `mv` makes a new file.
  const isPlainMove = scope.isConfined && /\bmv\s/.test(scope.text);
  for (const step of steps) {
    const { path, before, after } = step;
    if (after?.kind !== 'file' || !isOlder(after.modifiedAt) || sources.has(keyOf(after))) continue;
    if (isPlainMove || (!before && isOlder(statsOf(path)?.birthtimeMs))) step.isMovedIn = true;
  }
}
