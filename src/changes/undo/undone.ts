import type { ChangeSet } from '../change-set';
import type { ChangeStore } from '../store/change-store';

/** Which changes stand undone. An undo that was itself undone no longer counts. */
export class Undone {
  /** Every call that an undo names. */
  readonly calls = new Set<string>();
  private readonly undos = new Map<string, string[]>();

  constructor(undos: readonly ChangeSet[]) {
    for (const { callId, steps } of undos) {
      for (const undone of steps.flatMap(({ undoes = [] }) => undoes)) this.calls.add(undone);
      for (const { path, undoes = [] } of steps)
        for (const undone of undoes)
          this.undos.set(`${undone} ${path}`, [...(this.undos.get(`${undone} ${path}`) ?? []), callId]);
    }
  }

  /** The undo that took back this call's change to this path, if one did. */
  by(callId: string, path: string): string | undefined {
    return this.undos.get(`${callId} ${path}`)?.findLast((undo) => this.by(undo, path) === undefined);
  }
}

/** Tells whether a call's change to a file has been undone. It reads the store once, and only if it is asked. */
export function undoneFiles(store: ChangeStore): (callId: string, path: string) => boolean {
  let undone: Undone | undefined;
  return (callId, path) => (undone ??= new Undone(store.undos())).by(callId, path) !== undefined;
}
