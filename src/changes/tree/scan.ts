import { readdirSync, type Stats } from 'node:fs';
import { sep } from 'node:path';
import { orNothing } from '../../errors/caught';
import { changeTimeOf, hasCoarseTimes, mayChangeUnseen } from '../../fs/file-times';
import { capture, kindOf, statsOf, unreadVersion } from '../read-path';
import type { ChangeStore } from '../store/change-store';
import { isSame, type Version } from '../version';
import { Batch } from './batch';
import type { IgnoreRules, TopRules } from './ignore-rules';
import type { Pace } from './pace';
import { newEntry, signatureOf, versionOf, type Entry, type Snapshot } from './snapshot';

/** Version control's own data, and the temporary files of Callkeeper's writes. */
const NEVER_TRACKED = /^\.(git|hg|svn|jj|callkeeper-[\da-f]{16}\.(tmp|lock))$/;
/** Changed files are copied while the snapshot's copies take less than this share of the store. */
const COPY_SHARE = 0.6;
/** Past that, and up to `share`, each scan still copies a little, so that bulk data leaves room for source files. */
const RESERVE = { share: 0.8, perScan: 0.01 };
/** A file that keeps changing, such as a log, is read this often and then taken as it was. */
const MOST_READINGS = 3;

export interface ScanListener {
  /** `changedAt` is the path's ctime, if it still exists. */
  changed(path: string, before: Version | null, after: Version | null, changedAt?: number): void;
  /** An ignored file changed, or the list of files directly in an ignored folder. */
  ignoredChanged(path: string): void;
}

export interface ScanParts {
  readonly snapshot: Snapshot;
  readonly store: ChangeStore;
  readonly topRules: TopRules;
  readonly pace: Pace;
  readonly listener: ScanListener;
  /** Folders that are not entered: the state folder, and workspace folders, which have a scan of their own. */
  readonly excluded: ReadonlySet<string>;
}

/** A path that changed so recently is read again by the next scan. */
const isRecent = (stats: Stats) => mayChangeUnseen(stats, 30);

const isSameFile = (a: Stats, b: Stats) => a.ino === b.ino && a.ctimeMs === b.ctimeMs && a.size === b.size;

function isUnchanged(entry: Entry, stats: Stats): boolean {
  return entry.changedAt === stats.ctimeMs && entry.modifiedAt === stats.mtimeMs && entry.size === stats.size;
}

/**
 * One pass over the workspace, which brings the snapshot up to date and reports what differs. It takes one
 * `lstat` for each path, and lists only the folders and reads only the files whose times have changed.
 * Where times are coarse, it lists every folder.
 */
export class Scan {
  private readonly startedAt = Date.now();
  private reserveUsed = 0;
  private readonly batch: Batch;

  constructor(private readonly parts: ScanParts) {
    this.batch = new Batch(parts.store);
  }

  async run(): Promise<void> {
    const { snapshot, topRules } = this.parts;
    const isFirst = snapshot.scannedAt === 0;
    try {
      for (const root of snapshot.roots) {
        const stats = statsOf(root.path);
        if (stats) await this.visitFolder(root, stats, await topRules.above(root.path), isFirst);
        else if (stats === null)
          for (const [name, entry] of root.children ?? []) await this.drop(root, name, entry, false);
      }
    } finally {
      await this.batch.finish();
    }
    snapshot.scannedAt = this.startedAt;
    if (isFirst) snapshot.historySince = this.startedAt;
  }

  /** `isSilent` is for files that were there before, but are seen for the first time. */
  private async visitFolder(folder: Entry, stats: Stats, inherited: IgnoreRules, isSilent: boolean) {
    const { topRules, pace, snapshot } = this.parts;
    const { path, children = new Map<string, Entry>() } = folder;
    const isKnown = isUnchanged(folder, stats);
    const listed =
      isKnown && !hasCoarseTimes(stats) ? undefined : orNothing(() => new Set(readdirSync(path)));
    const names = listed ?? children;
    const outer = (names.has('.git') && (await topRules.at(path))) || inherited;
    const rules = names.has('.gitignore') ? outer.within(path) : outer;
    const hasNewRules = folder.id !== rules.key;

    if (listed)
      for (const [name, entry] of children)
        if (!listed.has(name)) await this.drop(folder, name, entry, false);
    let count = 0;
    for (const name of listed ?? [...children.keys()]) {
      if (count++ % 64 === 0 && pace.isDue) await pace.rest();
      const entry = children.get(name);
      const now = statsOf(entry?.path ?? path + sep + name);
      if (entry && now && !hasNewRules && !entry.children && isUnchanged(entry, now)) continue;
      if (now) await this.visit(folder, name, now, { rules, hasNewRules, isSilent });
      else if (name.includes('\uFFFD')) this.noteUnnamable(folder, name, isSilent);
      else if (entry && now === null) await this.drop(folder, name, entry, false);
      count = 0;
    }
    if (listed && !isKnown) this.stamp(folder, stats);
    if (hasNewRules) snapshot.unsaved.add(path);
    folder.id = rules.key;
  }

  private async visit(
    folder: Entry,
    name: string,
    stats: Stats,
    { rules, hasNewRules, isSilent }: { rules: IgnoreRules; hasNewRules: boolean; isSilent: boolean },
  ): Promise<void> {
    const { snapshot, listener, excluded } = this.parts;
    let entry = folder.children?.get(name);
    const path = entry?.path ?? folder.path + sep + name;
    const kind = kindOf(stats);
    const isIgnored =
      entry && entry.kind === kind && !hasNewRules
        ? false
        : !kind || NEVER_TRACKED.test(name) || excluded.has(path) || rules.ignores(path, kind === 'folder');
    // A workspace folder inside another has an entry already, as a root.
    if (isIgnored && excluded.has(path)) return;

    if (entry && entry.kind !== 'ignored') {
      // Also what has only now become ignored, since the same command may have changed it.
      if (kind) await this.update(entry, kind, stats, { rules, isSilent, before: versionOf(entry) });
      if (!isIgnored) return;
      await this.batch.finish();
      await this.drop(folder, name, entry, kind !== undefined);
      [entry, isSilent] = [undefined, true];
    }
    if (isIgnored || !kind) {
      const isNews = !entry || (!NEVER_TRACKED.test(name) && !isUnchanged(entry, stats));
      if (isNews && !isSilent && !name.startsWith('.callkeeper-')) listener.ignoredChanged(path);
      if (!entry) snapshot.add(folder, name, (entry = newEntry(path, 'ignored')));
      if (isNews) this.stamp(entry, stats);
      return;
    }
    // What was ignored until now was not created, and an undo must not delete it.
    const wasIgnored = entry !== undefined;
    if (entry && !isUnchanged(entry, stats)) listener.ignoredChanged(path);
    snapshot.add(folder, name, (entry = newEntry(path, kind)));
    await this.update(entry, kind, stats, { rules, isSilent: isSilent || wasIgnored, before: null });
  }

  private async update(
    entry: Entry,
    kind: Version['kind'],
    stats: Stats,
    { rules, isSilent, before }: { rules: IgnoreRules; isSilent: boolean; before: Version | null },
  ): Promise<void> {
    const { snapshot } = this.parts;
    const { path } = entry;
    if (kind === 'folder') {
      if (!entry.children)
        snapshot.setCopy(Object.assign(entry, newEntry(path, kind), { copy: entry.copy }), undefined);
      entry.mode = stats.mode & 0o7777;
      if (!isSilent) this.report(path, before, versionOf(entry), changeTimeOf(stats));
      return this.visitFolder(entry, stats, rules, isSilent);
    }
    if (entry.kind === kind && isUnchanged(entry, stats)) return;
    for (const [name, child] of entry.children ?? []) await this.drop(entry, name, child, false);
    if (isSilent && !isRecent(stats)) return this.settle(entry, unreadVersion(path, kind, stats), stats);
    await this.batch.add(this.read(entry, stats, before, isSilent), stats.size);
  }

  private async read(entry: Entry, first: Stats, before: Version | null, isSilent: boolean): Promise<void> {
    const { path } = entry;
    const copies = this.takeRoom(first.size);
    for (let [stats, tries] = [first, 1]; ; tries++) {
      const isFresh = isRecent(stats);
      const after = await capture(this.parts.store, path, stats, { base: before, copies });
      // An edit may have come meanwhile, and the earlier content would seem to take it back.
      const now = statsOf(path);
      if (now?.isFile() && !isSameFile(now, stats) && tries < MOST_READINGS) {
        stats = now;
        continue;
      }
      if (after) this.settle(entry, after, stats);
      if (isFresh) entry.changedAt = -1;
      if (!isSilent) this.report(path, before, after, changeTimeOf(stats));
      return;
    }
  }

  private settle(entry: Entry, { kind, mode, inode, id, copy }: Version, stats: Stats): void {
    const { snapshot, store } = this.parts;
    Object.assign(entry, { kind, mode, inode, id, blob: undefined, children: undefined });
    this.stamp(entry, stats);
    snapshot.setCopy(entry, copy);
    if (kind === 'file' && !copy && stats.size <= store.folder.limits().undoFileBytes)
      snapshot.uncopied.add(entry);
    else snapshot.uncopied.delete(entry);
  }

  /** Whether a changed file of this size may be copied. */
  private takeRoom(size: number): boolean {
    const { undoBytes } = this.parts.store.folder.limits();
    const share = this.parts.snapshot.totalLiveBytes / undoBytes;
    if (share < COPY_SHARE) return true;
    if (share >= RESERVE.share || this.reserveUsed + size > undoBytes * RESERVE.perScan) return false;
    this.reserveUsed += size;
    return true;
  }

  private async drop(folder: Entry, name: string, entry: Entry, isSilent: boolean): Promise<void> {
    if (this.parts.pace.isDue) await this.parts.pace.rest();
    for (const [inner, child] of entry.children ?? []) await this.drop(entry, inner, child, isSilent);
    const before = versionOf(entry);
    this.parts.snapshot.remove(folder, name, entry);
    if (isSilent) return;
    if (before) this.report(entry.path, before, null);
    else if (!name.startsWith('.callkeeper-')) this.parts.listener.ignoredChanged(entry.path);
  }

  /** A name that is not valid UTF-8 cannot be spelled in a record. It counts as ignored. */
  private noteUnnamable(folder: Entry, name: string, isSilent: boolean): void {
    if (folder.children?.has(name)) return;
    const entry = newEntry(folder.path + sep + name, 'ignored');
    this.parts.snapshot.add(folder, name, entry);
    if (!isSilent) this.parts.listener.ignoredChanged(entry.path);
  }

  private stamp(entry: Entry, stats: Stats): void {
    entry.size = stats.size;
    entry.modifiedAt = stats.mtimeMs;
    entry.changedAt = entry.kind !== 'ignored' && isRecent(stats) ? -1 : stats.ctimeMs;
    this.parts.snapshot.unsaved.add(entry.path);
  }

  private report(path: string, before: Version | null, after: Version | null, changedAt?: number): void {
    if (isSame(before, after)) return;
    const was = signatureOf(before);
    if (was !== signatureOf(after)) this.parts.snapshot.remember([this.startedAt, path, was]);
    this.parts.listener.changed(path, before, after, changedAt);
  }
}
