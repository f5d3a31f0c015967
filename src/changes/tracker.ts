import { isInside } from '../fs/paths';
import { within } from '../async/waiting';
import { messageOf, orNothing } from '../errors/caught';
import { isFolder } from '../fs/missing';
import type { WorkspacePaths } from '../state/workspace-paths';
import { Attribution, type CommandWatch, type PathsWatch } from './attribution';
import { graver, joinSteps, type ChangeSet, type Doubt, type Step } from './change-set';
import { EditorWindows } from './editor-windows';
import { doubtIsolated, markMovedIn } from './hindsight';
import { findMissingCopies } from './missing-copies';
import { NamedPaths } from './named-paths';
import { listPaths } from './path-names';
import type { PathsScope, Scope, TreeScope } from './scope';
import type { ChangeStore } from './store/change-store';
import { versionOf } from './tree/snapshot';
import { SNAPSHOT_FILE } from './tree/snapshot-file';
import { Tree } from './tree/tree';
import { isSame, packsOf } from './version';

/** The share of `limits.trackingSeconds` that a call may wait before it is sent. */
const BEFORE_SHARE = 0.73;
/** A job that ended longer than this before a host adopted it may have been followed by other edits. */
const UNSEEN_MS = 2000;
/** How long a closing host goes on comparing files. */
const CLOSING_MS = 2000;

/** What a call changed, or why that is not known. */
export type Found =
  { readonly set: ChangeSet; readonly note?: string } | { readonly set?: undefined; readonly note: string };

export interface Ending {
  /** False if the call never ran, so that nothing is its work. */
  readonly wasSent: boolean;
  /** When it ended, if that was not just now. */
  readonly endedAt?: number;
  /** It did not end by itself, as a server does not. */
  readonly wasStopped?: boolean;
  /** Falls on all that it seems to have changed. */
  readonly doubt?: Doubt;
}

export interface Watching {
  /** How much longer the call may be kept waiting for `end`. Absent if that does not scan. */
  readonly patienceMs?: number;
  /** Call it once the call has run. It never rejects. */
  end(ending: Ending): Found | Promise<Found>;
}

export interface Caller {
  readonly callId: string;
  readonly sessionId: string;
  /** The next host may adopt it. */
  readonly isDurable?: boolean;
  readonly savesInEditor?: boolean;
}

export const notTracked = (why: string): Found => ({
  note: `Its changes to files were not tracked: ${why}.`,
});

/** Finds what calls change. */
export class Tracker {
  readonly tree: Tree;
  readonly attribution: Attribution;
  private readonly windows: EditorWindows;
  private readonly named = new Set<NamedPaths>();
  /** For each durable command, how many of its steps a later host would find. */
  private readonly persisted = new Map<CommandWatch, number>();
  private readonly ending = new Set<Promise<Found>>();
  private hasRunCommand = false;

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly store: ChangeStore,
    /** Called when a file is seen to have changed, by anyone. */
    private readonly onChange: () => void,
  ) {
    const attribution = (this.attribution = new Attribution(() => store.now()));
    this.windows = new EditorWindows(paths.home);
    let hasChanged = false;
    this.tree = new Tree(paths, store, {
      changed(...change) {
        hasChanged = true;
        attribution.found(...change);
      },
      ignoredChanged: (path) =>
        attribution.commands.forEach(({ ignored }) => ignored.size < 1000 && ignored.add(path)),
      scanned: (startedAt) => {
        attribution.forgetExplained(startedAt);
        for (const watch of this.persisted.keys()) this.persist(watch);
        if (hasChanged) onChange();
        hasChanged = false;
      },
    });
    store.folder.pinned = () => this.pinned();
  }

  get patience() {
    const total = this.store.folder.limits().trackingSeconds * 1000;
    return { before: total * BEFORE_SHARE, total };
  }

  /** Call it just before dispatch. It never rejects. */
  begin(caller: Caller, scope: Exclude<Scope, { kind: 'reads' }>): Watching | Promise<Watching> {
    return scope.kind === 'tree' ? this.beginCommand(caller, scope) : this.beginEdit(caller, scope);
  }

  /** Goes on watching a command that an earlier host dispatched. */
  resume({ callId, sessionId, startedAt, steps }: ChangeSet, scope: TreeScope): Watching {
    const { tree, store, attribution } = this;
    const adoptedAt = Date.now();
    const watch: CommandWatch = {
      callId,
      sessionId,
      startedAt,
      scope,
      steps,
      ignored: new Set(),
      saved: new Set(),
      catchUp: 'adopted',
    };
    attribution.commands.add(watch);
    this.persisted.set(watch, steps.length);
    const hasSnapshot = tree
      .load()
      .then(() => {
        const { scannedAt } = tree.snapshot;
        if (attribution.commands.values().next().value !== watch) return scannedAt > 0;
        // Edits that the last host made after its last scan.
        for (const set of store.savedSince(Math.max(scannedAt, startedAt))) this.explain(set.steps);
        return scannedAt > 0;
      })
      .catch(() => false);
    const end = async (ending: Ending) => {
      watch.endedAt = ending.endedAt;
      if (adoptedAt - (ending.endedAt ?? Infinity) > UNSEEN_MS) watch.catchUp = 'unseen';
      if (await hasSnapshot) return this.endCommand(watch, ending);
      this.release(watch);
      store.delete(callId);
      return notTracked('the snapshot from before it was lost in a restart');
    };
    return { patienceMs: this.patience.total, end };
  }

  /** Resolves once the commands that have ended so far have been compared. */
  async settled(): Promise<void> {
    await Promise.all(this.ending);
  }

  async close(): Promise<void> {
    await within(CLOSING_MS, this.settled());
    await this.tree.close();
    await this.settled();
  }

  private beginEdit({ callId, sessionId, savesInEditor }: Caller, scope: PathsScope): Watching {
    const { store, attribution } = this;
    const startedAt = Date.now();
    const named = scope.kind === 'own' ? undefined : new NamedPaths(store, scope.paths);
    const watch: PathsWatch = { callId, sessionId, startedAt, scope, savesInEditor, doubts: new Map() };
    attribution.openEdit(watch);
    if (named) this.named.add(named);
    const end = ({ wasSent, doubt }: Ending): Found => {
      attribution.closeEdit(watch);
      const compared = named && wasSent ? named.compare() : [];
      const saved = compared.length > 0 && !savesInEditor ? this.windows.savedSince(startedAt) : [];
      const steps = compared.map((step) => ({
        ...step,
        doubt: graver(doubt, saved.includes(step.path) ? 'saved' : watch.doubts.get(step.path)),
      }));
      const found: ChangeSet = {
        callId,
        sessionId,
        kind: 'call',
        startedAt,
        steps,
        irreversible: [...scope.irreversible],
      };
      const set = named ? found : (store.justSaved(callId) ?? found);
      const note = steps.length > 0 ? this.save(set) : undefined;
      if (named) this.named.delete(named);
      this.explain(set.steps);
      if (set.steps.length > 0) this.onChange();
      const namesFile = steps.length > 0 || [...(named?.before.values() ?? [])].some(Boolean);
      return scope.kind === 'guessed' && wasSent && !namesFile
        ? notTracked('it names no file in the workspace')
        : { set, note };
    };
    return { end };
  }

  private async beginCommand(caller: Caller, scope: TreeScope): Promise<Watching> {
    const { tree, patience, paths } = this;
    if (paths.folders.length === 0) return { end: () => notTracked('there is no workspace folder') };
    const since = performance.now();
    const scanned = tree.scan().then(() => true as const, messageOf);
    const outcome = await within(patience.before, scanned);
    if (typeof outcome === 'string') return this.withoutSnapshot(caller, scope, outcome);
    if (tree.snapshot.scannedAt === 0)
      return this.withoutSnapshot(caller, scope, 'the first snapshot of the workspace was not ready');
    const waited = () => performance.now() - since;
    await tree.copies(patience.before - waited(), { named: scope.paths, all: !this.hasRunCommand });
    this.hasRunCommand = true;

    const watch: CommandWatch = {
      ...caller,
      startedAt: Date.now(),
      scope,
      steps: [],
      ignored: new Set(),
      saved: new Set(),
    };
    if (!outcome) {
      watch.catchUp = 'late';
      void scanned.then(() => (watch.catchUp = undefined));
    }
    this.attribution.commands.add(watch);
    if (caller.isDurable) this.persist(watch);
    return { patienceMs: patience.total - waited(), end: (ending) => this.endCommand(watch, ending) };
  }

  /** The files that the command names are all that can be compared. */
  private withoutSnapshot(
    caller: Caller,
    { paths, isConfined, irreversible }: TreeScope,
    why: string,
  ): Watching {
    const inside = paths.filter((path) => this.paths.folders.some((folder) => isInside(folder, path)));
    const isWhole = isConfined && !inside.some(isFolder);
    const edit = this.beginEdit(caller, { kind: 'named', paths: inside, irreversible });
    const end = async (ending: Ending): Promise<Found> => {
      const { set, note } = await edit.end(ending);
      if (set && isWhole) return { set, note };
      return set?.steps.length
        ? { set, note: `Only the files that it names were tracked: ${why}.` }
        : notTracked(why);
    };
    return { end };
  }

  private endCommand(watch: CommandWatch, ending: Ending): Promise<Found> {
    const found = this.compare(watch, ending).finally(() => this.ending.delete(found));
    this.ending.add(found);
    return found;
  }

  private async compare(watch: CommandWatch, { wasSent, wasStopped = false, doubt }: Ending): Promise<Found> {
    watch.endedAt ??= Date.now();
    try {
      if (wasSent) await this.tree.scan();
      this.attribution.commands.delete(watch);
      for (const step of watch.steps) step.doubt = graver(doubt, step.doubt);
      if (watch.steps.length > 0)
        for (const path of this.windows.savedSince(watch.startedAt)) watch.saved.add(path);
      doubtIsolated(watch, wasStopped);
      markMovedIn(watch);
      await findMissingCopies(this.store, watch.steps);
      const set = { ...this.setOf(watch), ...(!wasSent && { steps: [], irreversible: [] }) };
      const isEmpty = set.steps.length + set.irreversible.length === 0;
      if (isEmpty && this.persisted.has(watch)) this.store.delete(watch.callId);
      const note = isEmpty ? undefined : this.save(set);
      if (!wasSent || !this.ranElsewhere(watch)) return { set, note };
      const where = 'it ran in a folder that is ignored, or outside the workspace';
      return set.steps.length > 0
        ? { set, note: note ?? `Not all of its changes may be listed: ${where}.` }
        : notTracked(where);
    } catch (error) {
      return notTracked(messageOf(error));
    } finally {
      this.release(watch);
    }
  }

  private ranElsewhere({ scope: { folder }, steps }: CommandWatch): boolean {
    const isTracked = (path: string) =>
      this.tree.snapshot.entries.get(path)?.kind === 'folder' || steps.some((step) => step.path === path);
    return folder !== undefined && !isTracked(folder);
  }

  private release(watch: CommandWatch): void {
    this.attribution.commands.delete(watch);
    this.persisted.delete(watch);
  }

  private setOf({ callId, sessionId, startedAt, scope, steps, ignored, saved }: CommandWatch): ChangeSet {
    const doubted = steps.map((step) =>
      [...saved].some((path) => isInside(path, step.path))
        ? { ...step, doubt: graver('saved', step.doubt) }
        : step,
    );
    const irreversible = [...scope.irreversible];
    if (ignored.size > 0)
      irreversible.push(
        `Changes to ignored files, which are not tracked: ${listPaths([...ignored], this.paths.folders)}.`,
      );
    return { callId, sessionId, kind: 'call', startedAt, steps: joinSteps(doubted), irreversible };
  }

  /** Leaves the next host what it needs in order to go on watching. */
  private persist(watch: CommandWatch): void {
    if (watch.endedAt !== undefined || this.persisted.get(watch) === watch.steps.length) return;
    this.persisted.set(watch, watch.steps.length);
    this.save({ ...this.setOf(watch), isOpen: true });
  }

  /** Returns a note if it fails. */
  private save(set: ChangeSet): string | undefined {
    try {
      this.store.save(set);
      return undefined;
    } catch (error) {
      orNothing(() => this.store.delete(set.callId));
      return `Its changes could not be stored, so they cannot be shown or undone: ${messageOf(error)}.`;
    }
  }

  /** A scan that is under way, or a command that runs, must not take these steps for its own. */
  private explain(steps: readonly Step[]): void {
    const { tree, attribution } = this;
    if (attribution.commands.size === 0 && !tree.isScanning) return;
    for (const step of steps)
      if (
        !isSame(versionOf(tree.snapshot.entries.get(step.path)), step.after) ||
        attribution.explains(step.path)
      )
        attribution.explain(step);
  }

  private pinned(): Set<string> {
    const steps = [...this.attribution.commands].flatMap((watch) => watch.steps);
    const versions = [
      ...steps.map(({ before }) => before),
      ...[...this.named].flatMap(({ before }) => [...before.values()]),
    ];
    return new Set([SNAPSHOT_FILE, ...this.tree.snapshot.liveBytes.keys(), ...versions.flatMap(packsOf)]);
  }
}
