import { setImmediate as nextTurn } from 'node:timers/promises';
import { isInside } from '../fs/paths';
import { within } from '../async/waiting';
import { messageOf, orNothing } from '../errors/caught';
import { isFolder } from '../fs/missing';
import type { WorkspacePaths } from '../state/workspace-paths';
import { Attribution, type CommandWatch } from './attribution';
import { graver, joinSteps, type ChangeSet, type Step } from './change-set';
import { EditTracker } from './edit-tracker';
import { EditorWindows } from './editor-windows';
import { doubtEdited, doubtUnnamed, markMovedIn } from './hindsight';
import { findMissingCopies } from './missing-copies';
import { markOnlyCopies } from './only-copies';
import { listPaths } from './path-names';
import type { Scope, TreeScope } from './scope';
import type { ChangeStore } from './store/change-store';
import { versionOf } from './tree/snapshot';
import { SNAPSHOT_FILE } from './tree/snapshot-file';
import { Tree } from './tree/tree';
import { isSame, packsOf } from './version';
import { notTracked, type Caller, type Ending, type Found, type Patience, type Watching } from './watching';

/** The share of `limits.trackingSeconds` that a call may wait before it is sent. */
const BEFORE_SHARE = 0.73;
/** The files that a command names get this long to be copied, even if the scan took all of `before`. */
const NAMED_MS = 100;
/** A job that ended longer than this before a host adopted it may have been followed by other edits. */
const UNSEEN_MS = 2000;
/** How long a closing host goes on comparing files. */
const CLOSING_MS = 2000;

/** Finds what calls change. It compares the workspace around a command, and hands the rest to `EditTracker`. */
export class Tracker {
  readonly tree: Tree;
  readonly attribution: Attribution;
  private readonly windows: EditorWindows;
  private readonly edits: EditTracker;
  /** For each durable command, how many of its steps a later host would find. */
  private readonly persisted = new Map<CommandWatch, number>();
  private readonly ending = new Set<Promise<Found>>();
  private hasRunCommand = false;

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly store: ChangeStore,
    /** Called when a file is seen to have changed, by anyone. */
    onChange: () => void,
  ) {
    const attribution = (this.attribution = new Attribution(() => store.now()));
    this.windows = new EditorWindows(paths.home);
    this.edits = new EditTracker(store, attribution, this.windows, (steps) => {
      this.explain(steps);
      onChange();
    });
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

  get patience(): Patience {
    const total = this.store.folder.limits().trackingSeconds * 1000;
    return { before: total * BEFORE_SHARE, total };
  }

  /** Call it just before dispatch. It never rejects. */
  async begin(caller: Caller, scope: Exclude<Scope, { kind: 'reads' }>): Promise<Watching> {
    return this.awaited(
      await (scope.kind === 'tree'
        ? this.beginCommand(caller, scope)
        : this.edits.begin(caller, scope, this.patience)),
    );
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
      leftovers: new Map(attribution.leftovers),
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
      if (await hasSnapshot) return this.compare(watch, ending);
      this.release(watch);
      store.delete(callId);
      return notTracked('the snapshot from before it was lost in a restart');
    };
    return this.awaited({ patienceMs: this.patience.total, end });
  }

  /** Resolves once the calls that have ended so far have been compared. */
  async settled(): Promise<void> {
    await Promise.all(this.ending);
  }

  async close(): Promise<void> {
    await within(CLOSING_MS, this.settled());
    await this.tree.close();
    await this.settled();
  }

  private async beginCommand(caller: Caller, scope: TreeScope): Promise<Watching> {
    const { tree, patience, paths } = this;
    if (paths.folders.length === 0) return { end: () => notTracked('there is no workspace folder') };
    const since = performance.now();
    const scanned = tree.scan().then(() => true as const, messageOf);
    const outcome = await within(patience.before, scanned);
    const left = (): Patience => {
      const waited = performance.now() - since;
      return { before: Math.max(NAMED_MS, patience.before - waited), total: patience.total - waited };
    };
    if (typeof outcome === 'string') return this.withoutSnapshot(caller, scope, left(), outcome);
    if (tree.snapshot.scannedAt === 0)
      return this.withoutSnapshot(caller, scope, left(), 'the first snapshot of the workspace was not ready');
    await tree.copies(left().before, { named: scope.paths, all: !this.hasRunCommand });
    this.hasRunCommand = true;

    const watch: CommandWatch = {
      ...caller,
      startedAt: Date.now(),
      scope,
      steps: [],
      ignored: new Set(),
      saved: new Set(),
      leftovers: new Map(this.attribution.leftovers),
    };
    if (!outcome) {
      watch.catchUp = 'late';
      void scanned.then(() => (watch.catchUp = undefined));
    }
    this.attribution.commands.add(watch);
    if (caller.isDurable) this.persist(watch);
    return { patienceMs: left().total, end: (ending) => this.compare(watch, ending) };
  }

  /** The files that the command names are all that can be compared. */
  private async withoutSnapshot(
    caller: Caller,
    { paths, isConfined, irreversible }: TreeScope,
    patience: Patience,
    why: string,
  ): Promise<Watching> {
    const inside = paths.filter((path) => this.paths.folders.some((folder) => isInside(folder, path)));
    const isWhole = isConfined && !inside.some(isFolder);
    const edit = await this.edits.begin(caller, { kind: 'named', paths: inside, irreversible }, patience);
    const end = async (ending: Ending): Promise<Found> => {
      const { set, note } = await edit.end(ending);
      if (set && isWhole) return { set, note };
      return set?.steps.length
        ? { set, note: `Only the files that it names were tracked: ${why}.` }
        : notTracked(why);
    };
    return { ...edit, end };
  }

  /** Has `settled` wait for its end. */
  private awaited(watching: Watching): Watching {
    const end = (ending: Ending) => {
      const found = Promise.resolve(watching.end(ending)).finally(() => this.ending.delete(found));
      this.ending.add(found);
      return found;
    };
    return { ...watching, end };
  }

  private async compare(watch: CommandWatch, { wasSent, wasStopped = false, doubt }: Ending): Promise<Found> {
    watch.endedAt ??= Date.now();
    try {
      if (wasSent) await this.tree.scan();
      this.attribution.commands.delete(watch);
      for (const step of watch.steps) step.doubt = graver(doubt, step.doubt);
      if (watch.steps.length > 0)
        for (const path of this.windows.savedSince(watch.startedAt)) watch.saved.add(path);
      // With a hundred thousand files, each of these takes a noticeable time.
      await nextTurn();
      doubtUnnamed(watch, wasStopped, (version) => this.store.contents.get(version));
      doubtEdited(watch);
      await nextTurn();
      markMovedIn(watch);
      await nextTurn();
      await findMissingCopies(this.store, watch.steps);
      await nextTurn();
      markOnlyCopies(watch.scope.operands ?? [], watch.steps, watch.ignored);
      const set = { ...this.setOf(watch), ...(!wasSent && { steps: [], irreversible: [] }) };
      const isEmpty = set.steps.length + set.irreversible.length === 0;
      if (isEmpty && this.persisted.has(watch)) this.store.delete(watch.callId);
      const note = isEmpty ? undefined : await this.store.saveOrNote(set);
      await nextTurn();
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
    try {
      this.store.save({ ...this.setOf(watch), isOpen: true });
    } catch {
      // A later host must not take an earlier part of its changes for all of them.
      orNothing(() => this.store.delete(watch.callId));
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
    const versions = [...steps.map(({ before }) => before), ...this.edits.versions];
    return new Set([SNAPSHOT_FILE, ...this.tree.snapshot.liveBytes.keys(), ...versions.flatMap(packsOf)]);
  }
}
