import { HardLinks } from '../../fs/hard-links';
import type { Step } from '../change-set';
import { statsOf } from '../read-path';
import type { UndoStep } from './files';

/**
 * Marks the steps that are written in place. `split` are the files with a name elsewhere, as in a backup or a
 * package store, which an undo must not change.
 */
export async function planLinks(planned: readonly Step[], folders: readonly string[]) {
  const links = new HardLinks(folders);
  const steps: UndoStep[] = [];
  const split: string[] = [];
  for (const step of planned) {
    const { path, before, after } = step;
    const stats = before?.kind === 'file' && after?.kind === 'file' ? statsOf(path) : undefined;
    // Another inode means that the call replaced the file by a link.
    const isLinked = stats && stats.nlink > 1 && (after?.inode ?? stats.ino) === stats.ino;
    const isInPlace = isLinked && (await links.areAllInside(path));
    if (isLinked && !isInPlace) split.push(path);
    steps.push(isInPlace ? { ...step, isInPlace } : step);
  }
  return { steps, split };
}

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
