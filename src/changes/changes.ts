import { EventEmitter } from 'node:events';
import { orNothing } from '../errors/caught';
import type { Kept, KeptProcesses } from '../processes/kept';
import type { WorkspacePaths } from '../state/workspace-paths';
import type { ChangeSet } from './change-set';
import type { Selection } from './review';
import type { TreeScope } from './scope';
import { StaleReads } from './stale-reads';
import type { ChangeStore } from './store/change-store';
import { Tracker } from './tracker';
import { applyUndo, settleUndo } from './undo/apply';
import { UndoFiles, type RemoteFiles } from './undo/files';
import { UndoNotices } from './undo/notices';
import { planUndo, type UndoPlan } from './undo/plan';
import { notTracked, type Caller, type Watching } from './watching';

/** How much of a session's background commands is remembered. */
const LEFTOVER_CHARACTERS = 4000;
const MANY_STEPS = 200;

export interface ChangesOptions {
  readonly paths: WorkspacePaths;
  readonly store: ChangeStore;
  readonly remote: RemoteFiles;
  readonly isUnsaved: (path: string) => boolean;
}

/** One host's knowledge of what calls change. It emits `change` when it has seen a file change, by anyone. */
export class Changes extends EventEmitter<{ change: [] }> {
  readonly store: ChangeStore;
  readonly folders: readonly string[];
  readonly tracker: Tracker;
  readonly staleReads: StaleReads;
  readonly notices: UndoNotices;
  private readonly files: UndoFiles;
  /** What earlier hosts left open. Undefined until this one is the host. */
  private inherited: Map<string, ChangeSet> | undefined;
  private undoing: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: ChangesOptions) {
    super();
    const { paths, store, remote } = options;
    this.store = store;
    this.folders = paths.folders;
    this.tracker = new Tracker(paths, store, () => this.emit('change'));
    this.staleReads = new StaleReads(paths.folders);
    this.notices = new UndoNotices(paths);
    this.files = new UndoFiles(remote, () => {
      const { undoFileBytes, editableFileBytes } = store.folder.limits();
      return Math.max(undoFileBytes, editableFileBytes);
    });
  }

  /**
   * The files whose content is not what it was at that time, whoever changed them. Null if that is not known, as
   * in a window on standby. It scans the workspace.
   */
  async changedSince(time: number): Promise<string[] | null> {
    const { tree } = this.tracker;
    if (!this.inherited || this.folders.length === 0) return null;
    return tree.scan().then(
      () => tree.snapshot.changedSince(time),
      () => null,
    );
  }

  /** The editor reports each save, so that a call which runs meanwhile is not blamed for it. `path` is real. */
  userSaved(path: string): void {
    this.tracker.attribution.userSaved(path);
    this.emit('change');
  }

  /** What a process that a command left running writes belongs to no call, but may seem to be a later one's. */
  follow(kept: KeptProcesses): void {
    const { attribution } = this.tracker;
    let known: Kept[] = [];
    kept.on('change', () => {
      for (const { id } of known) attribution.leftovers.delete(id);
      known = kept.list();
      for (const { id, label } of known) attribution.leftRunning(id, label);
    });
  }

  /** An agent does not report the end of what it left in the background, so that counts until its session ends. */
  agentLeftRunning({ callId, sessionId }: Caller, command: string): void {
    const { attribution } = this.tracker;
    const all = `${attribution.leftovers.get(sessionId) ?? ''}\n${command}`.slice(-LEFTOVER_CHARACTERS);
    attribution.leftRunning(callId, all, sessionId);
  }

  endSession(sessionId: string): void {
    this.tracker.attribution.leftovers.delete(sessionId);
  }

  planUndo(selection: Selection): Promise<UndoPlan> {
    const { store, isUnsaved } = this.options;
    const { files, folders } = this;
    return this.tracker.settled().then(() => planUndo(selection, { store, isUnsaved, files, folders }));
  }

  /** Throws, saying why, unless a fresh plan still does what `shown` does. Undos take turns. */
  applyUndo(identity: Pick<ChangeSet, 'callId' | 'sessionId'>, shown: UndoPlan): Promise<void> {
    const done = this.undoing.then(async () => {
      const plan = await this.planUndo(shown.selection);
      if (plan.conflicts.length > 0 || plan.digest !== shown.digest)
        throw new Error('The files have changed since the preview, so none was changed. Undo it again.');
      await applyUndo(identity, plan.steps, this.store, this.files);
      // The next command could not wait for so many files to be read, and its own changes would be in doubt.
      if (plan.steps.length > MANY_STEPS) await this.tracker.tree.scan().catch(() => undefined);
    });
    this.undoing = done.catch(() => undefined);
    return done;
  }

  /** Only the host calls this, before it adopts jobs. */
  beginRecovery(): void {
    const open = orNothing(() => this.store.takeOverOpen()) ?? [];
    this.inherited = new Map(open.map((set) => [set.callId, set]));
  }

  /** Goes on watching an adopted command. */
  resume(callId: string, scope: TreeScope): Watching {
    const open = this.inherited?.get(callId);
    this.inherited?.delete(callId);
    if (open) return this.tracker.resume(open, scope);
    // The last host may have compared the files, and closed before it could record the call's end.
    const set = orNothing(() => this.store.ofCall(callId));
    return { end: () => (set ? { set } : notTracked('Callkeeper restarted while it ran')) };
  }

  /** Closes what was left open and not adopted. Returns the undos that were cut short, as far as they got. */
  async endRecovery(): Promise<ChangeSet[]> {
    const { store, files, inherited } = this;
    const undos: ChangeSet[] = [];
    for (const set of inherited?.values() ?? []) {
      try {
        if (set.kind === 'undo') undos.push({ ...set, steps: await settleUndo(set, store, files) });
        else store.delete(set.callId);
      } catch {
        // The disk may be full. It stays open, for the next host.
      }
    }
    inherited?.clear();
    return undos;
  }

  close(): Promise<void> {
    return this.tracker.close();
  }
}
