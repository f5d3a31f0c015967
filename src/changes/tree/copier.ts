import { join } from 'node:path';
import { Disk } from '../../bash/disk';
import { eachTrackedFile } from '../../bash/git/index-file';
import { repositoryAt } from '../../bash/git/repository';
import { readFile } from '../read-path';
import type { ChangeStore } from '../store/change-store';
import { contentId, packsOf } from '../version';
import { Batch } from './batch';
import type { Pace } from './pace';
import type { Entry, Snapshot } from './snapshot';

/** Files that nobody has changed are copied until they take this share of the store. */
const FILL_SHARE = 0.35;
/** Once the packs that the snapshot needs take this share, those that are mostly waste are given up. */
const PINNED_SHARE = 0.6;
/** Fewer files than this are copied in about the time that reading git's index would take. */
const FEW_FILES = 300;

/**
 * Copies the files of the snapshot to the store, so that what a command overwrites can be brought back. Until a
 * file is copied, or if there is no room for it, git's own copy of it stands in.
 */
export class Copier {
  private readonly consulted = new Set<string>();
  private readonly unsynced = new Set<string>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly store: ChangeStore,
    private readonly pace: Pace,
  ) {}

  get hasWork(): boolean {
    const { uncopied, totalLiveBytes } = this.snapshot;
    return uncopied.size > 0 && totalLiveBytes < this.store.folder.limits().undoBytes * FILL_SHARE;
  }

  /** Notes which of the files that await a copy are unchanged since git stored them. */
  async consultGit(repositories: readonly string[], pace = this.pace): Promise<void> {
    const { uncopied, entries } = this.snapshot;
    if (uncopied.size === 0 || (uncopied.size < FEW_FILES && this.hasWork)) return;
    for (const root of repositories.filter((each) => !this.consulted.has(each))) {
      this.consulted.add(root);
      const disk = new Disk();
      const repository = repositoryAt(root, disk);
      const writtenAt = (repository && disk.lstat(join(repository.gitFolder, 'index'))?.mtimeMs) ?? 0;
      for (const file of repository ? await eachTrackedFile(repository, disk) : []) {
        if (!file) break;
        const { path, size, modifiedMs, hash } = file;
        if (pace.isDue) await pace.rest();
        const entry = entries.get(path);
        if (!entry || !uncopied.has(entry) || entry.size !== size) continue;
        // A file that changed as the index was written, or after it, may differ from what git stored.
        const isClean = Math.abs((entry.modifiedAt ?? 0) - modifiedMs) < 0.01 && entry.changedAt < writtenAt;
        if (isClean && entry.changedAt >= 0) entry.blob = { repository: root, oid: hash.toString('hex') };
      }
    }
  }

  /** Copies what `wanted` picks, for as long as there is room. */
  async fill(wanted: (entry: Entry) => boolean): Promise<void> {
    const batch = new Batch(this.store);
    try {
      for (const entry of this.snapshot.uncopied) {
        if (this.pace.isDue) await this.pace.rest();
        if (!wanted(entry)) continue;
        if (!this.hasWork) return;
        await batch.add(this.copy(entry), entry.size);
        await this.syncFullPacks();
      }
    } finally {
      await batch.finish();
    }
  }

  /** A file that has changed since the last scan is left to the next. */
  async copy(entry: Entry): Promise<void> {
    const { snapshot, store } = this;
    const { path, size, modifiedAt, changedAt, id: known } = entry;
    const isCurrent = () =>
      snapshot.uncopied.has(entry) &&
      entry.modifiedAt === modifiedAt &&
      entry.changedAt === changedAt &&
      entry.id === known;
    const { bytes, stats } = (await readFile(path, size)) ?? {};
    const id = bytes && stats?.size === size && stats.mtimeMs === modifiedAt ? contentId(bytes) : undefined;
    const isSame = known === undefined ? stats?.ctimeMs === changedAt : id === known;
    const copy =
      bytes && id && isSame && isCurrent() && (await store.contents.put(bytes, id).catch(() => undefined));
    if (!isCurrent()) return;
    snapshot.uncopied.delete(entry);
    if (!copy) return;
    entry.id = id;
    snapshot.setCopy(entry, copy);
    this.unsynced.add(copy.pack);
  }

  /** A call waits for its record to reach the disk, so few copies may be queued there before it. */
  private async syncFullPacks(): Promise<void> {
    for (const pack of [...this.unsynced].slice(0, -1)) {
      this.unsynced.delete(pack);
      await this.store.folder.sync(pack);
    }
  }

  /** Forgets the copies in packs that are gone, old or mostly waste. Their files are then copied anew. */
  renew(): void {
    const { snapshot, store } = this;
    const packs = [...snapshot.liveBytes].map(([pack, live]) => ({
      pack,
      live,
      size: store.folder.sizeOf(pack) ?? 0,
    }));
    if (packs.reduce((sum, { size }) => sum + size, 0) > store.folder.limits().undoBytes * PINNED_SHARE)
      for (const { pack, live, size } of packs) if (live < size / 2) store.contents.retire(pack);
    const dead = new Set(packs.map(({ pack }) => pack).filter((pack) => !store.contents.isLive(pack)));
    if (dead.size === 0) return;
    this.consulted.clear();
    for (const entry of snapshot.entries.values()) {
      if (!packsOf(entry).some((pack) => dead.has(pack))) continue;
      snapshot.setCopy(entry, undefined);
      snapshot.uncopied.add(entry);
    }
  }
}
