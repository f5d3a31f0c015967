import type { ChangeSet } from '../change-set';
import type { ChangeStore } from '../store/change-store';
import { kindOfChange } from '../version';
import { Undone } from './undone';

/** What an undo did to one earlier call. */
export interface Affected {
  readonly callId: string;
  readonly sessionId: string;
  readonly isUsers?: boolean;
  readonly paths: string[];
  /** True where the undo took back an undo, so that this call's changes are in the files again. */
  readonly isRestored: boolean;
  /** An undo that now stands against some or all of the call. */
  readonly undoneBy: string | null;
  /** Some of its changes to files stand. */
  readonly isPartial: boolean;
}

/** The calls that an undo took back and, through undos of undos, those that it brought back. */
export function affectedBy(undo: ChangeSet, store: ChangeStore): Affected[] {
  const undone = new Undone(store.undos());
  const sets = store.ofCalls(undone.calls);
  const affected = new Map<string, Affected>();
  const visit = ({ steps }: ChangeSet, wanted: (path: string) => boolean, isRestored: boolean): void => {
    const reached = new Map<string, Set<string>>();
    for (const { path, undoes = [] } of steps.filter((step) => wanted(step.path)))
      for (const callId of undoes) reached.set(callId, (reached.get(callId) ?? new Set<string>()).add(path));
    for (const [callId, paths] of reached) {
      const set = sets.get(callId);
      if (!set) continue;
      const files = set.steps.filter(
        ({ path, before, after }) => paths.has(path) && kindOfChange(before, after),
      );
      const undoneBy = set.steps.map(({ path }) => undone.by(callId, path)).findLast(Boolean) ?? null;
      const named = [...new Set(files.length > 0 ? files.map(({ path }) => path) : paths)];
      affected.set(callId, {
        callId,
        sessionId: set.sessionId,
        isUsers: set.isUsers,
        paths: named,
        isRestored,
        undoneBy,
        isPartial: set.steps.some(
          ({ path, before, after }) => kindOfChange(before, after) && !undone.by(callId, path),
        ),
      });
      visit(set, (path) => paths.has(path), !isRestored);
    }
  };
  visit(undo, () => true, false);
  return [...affected.values()];
}
