import type { Attribution, PathsWatch } from './attribution';
import { graver, type ChangeSet, type Step } from './change-set';
import type { EditorWindows } from './editor-windows';
import { NamedPaths } from './named-paths';
import type { PathsScope } from './scope';
import type { ChangeStore } from './store/change-store';
import type { Version } from './version';
import { notTracked, type Caller, type Ending, type Found, type Patience, type Watching } from './watching';

/** Finds what a call changes in the files that it names. */
export class EditTracker {
  private readonly running = new Set<NamedPaths>();

  constructor(
    private readonly store: ChangeStore,
    private readonly attribution: Attribution,
    private readonly windows: EditorWindows,
    private readonly onEdited: (steps: readonly Step[]) => void,
  ) {}

  /** What the files of the running calls held, which the store must keep. */
  get versions(): (Version | null)[] {
    return [...this.running].flatMap(({ before }) => [...before.values()]);
  }

  async begin(caller: Caller, scope: PathsScope, patience: Patience): Promise<Watching> {
    const watch: PathsWatch = { ...caller, startedAt: Date.now(), scope, doubts: new Map() };
    this.attribution.openEdit(watch);
    if (scope.kind === 'own' || scope.paths.length === 0)
      return { end: (ending) => this.end(watch, [], ending, false) };
    const named = new NamedPaths(this.store, scope.paths);
    this.running.add(named);
    await named.read(patience.before);
    const end = async (ending: Ending) => {
      const steps = ending.wasSent ? await named.compare() : [];
      const found = await this.end(watch, steps, ending, [...named.before.values()].some(Boolean));
      this.running.delete(named);
      return found;
    };
    return { patienceMs: patience.total - (Date.now() - watch.startedAt), end };
  }

  private async end(
    watch: PathsWatch,
    compared: Step[],
    { wasSent, doubt }: Ending,
    namedFile: boolean,
  ): Promise<Found> {
    const { callId, sessionId, startedAt, scope, savesInEditor, doubts } = watch;
    this.attribution.closeEdit(watch);
    const saved = compared.length > 0 && !savesInEditor ? this.windows.savedSince(startedAt) : [];
    const steps = compared.map((step) => ({
      ...step,
      doubt: graver(doubt, saved.includes(step.path) ? 'saved' : doubts.get(step.path)),
    }));
    const irreversible = [...scope.irreversible];
    const found: ChangeSet = { callId, sessionId, kind: 'call', startedAt, steps, irreversible };
    const set = (scope.kind === 'own' && this.store.justSaved(callId)) || found;
    if (set.steps.length > 0) this.onEdited(set.steps);
    const note = steps.length > 0 ? await this.store.saveOrNote(set) : undefined;
    return scope.kind === 'guessed' && wasSent && steps.length === 0 && !namedFile
      ? notTracked('it names no file in the workspace')
      : { set, note };
  }
}
