// A file of which there is no copy can still be moved back.
import type { Step } from '../change-set';
import type { Version } from '../version';

export interface Move<Each> {
  readonly from: Each;
  readonly to: Each;
}

/** A file that is moved keeps its size and mtime. */
const keyOf = (file: Version | null, other: Version | null) =>
  !other && file?.kind === 'file' && !file.bytes && !file.copy
    ? `${file.size} ${file.modifiedAt}`
    : undefined;

/** The pairs of steps in which such a file leaves one path and arrives at another. */
export function movesIn<Each extends Step>(steps: readonly Each[]): Move<Each>[] {
  const groups = new Map<string, Each[]>();
  for (const step of steps) {
    const key = keyOf(step.before, step.after) ?? keyOf(step.after, step.before);
    if (key) groups.set(key, [...(groups.get(key) ?? []).slice(0, 2), step]);
  }
  return [...groups.values()].flatMap((group) => {
    const [from, to] = [group.find(({ before }) => before), group.find(({ after }) => after)];
    return from && to && group.length === 2 ? { from, to } : [];
  });
}
