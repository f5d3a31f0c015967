import type { Step } from '../change-set';
import { statsOf } from '../read-path';

/**
 * The names of one file are written together, so each must be planned from the steps of all. It changes `steps`,
 * which has each path's, oldest first.
 */
export function shareAmongLinks<Each extends Step & { callId: string }>(steps: Map<string, Each[]>): void {
  const files = new Map<string, string[]>();
  for (const [path, ofPath] of steps) {
    const stats = statsOf(path);
    if (!stats?.isFile() || stats.nlink < 2) continue;
    const isSameFile = ({ before, after }: Step) =>
      [before, after].every((each) => each?.kind === 'file' && (each.inode ?? stats.ino) === stats.ino);
    const key = `${stats.dev} ${stats.ino}`;
    if (ofPath.every(isSameFile)) files.set(key, [...(files.get(key) ?? []), path]);
  }
  for (const names of files.values()) {
    const all = names.flatMap((name) => steps.get(name) ?? []).sort((a, b) => a.at - b.at);
    // A command's step is there once for each name, and is in doubt for the names that it did not use.
    const distinct = new Map<string, Each>();
    for (const step of all) {
      const key = `${step.callId} ${step.before?.id} ${step.after?.id}`;
      if (!distinct.has(key) || !step.doubt) distinct.set(key, step);
    }
    for (const path of names)
      steps.set(
        path,
        [...distinct.values()].map((step) => ({ ...step, path })),
      );
  }
}
