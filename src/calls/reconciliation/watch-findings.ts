import { FileWatch } from '../../state/file-watch';
import { orNothing } from '../../errors/caught';
import type { Operation } from '../operations';
import type { UnresolvedEffect, UnresolvedEffects } from './unresolved-effects';

/** Follows the effects that a waiting retry was warned of. The user may reconcile one in any process. */
export function watchFindings(
  unresolved: UnresolvedEffects,
  operation: Operation,
  warned: UnresolvedEffect[],
) {
  const found = new AbortController();
  function look(): void {
    const now = orNothing(() => unresolved.about(operation)) ?? warned;
    // That the user let another retry run says nothing about this one.
    const hasChanged = ({ callId, effect }: UnresolvedEffect) =>
      !unresolved.wasOverruled(callId) && now.find((each) => each.callId === callId)?.effect !== effect;
    if (warned.some(hasChanged)) found.abort();
  }
  const watch = new FileWatch([unresolved.folder], look);
  return {
    /** Aborts once the warning is out of date. */
    signal: found.signal,
    /** Takes a last look, and returns whether it is. */
    end(): boolean {
      watch.close();
      look();
      return found.signal.aborted;
    },
  };
}
