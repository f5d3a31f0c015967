import { realPath } from '../../fs/real-path';
import { isInside } from '../../fs/paths';
import { within } from '../../async/waiting';
import { orNothing } from '../../errors/caught';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { ChangeStore } from '../store/change-store';
import { Batch } from './batch';
import { Copier } from './copier';
import { TopRules } from './ignore-rules';
import { Activity, Pace } from './pace';
import { Scan, type ScanListener } from './scan';
import { Snapshot } from './snapshot';
import { SnapshotFile } from './snapshot-file';

export interface TreeListener extends ScanListener {
  /** A scan that began at this time has seen every path. */
  scanned(startedAt: number): void;
}

/** A file that a command names is copied before it starts, up to this many. */
const MOST_NAMED_COPIES = 50;
const FEW_CHANGES = 2000;

/** Keeps the snapshot of the workspace: it runs one scan at a time, and copies and saves in between. */
export class Tree {
  readonly snapshot: Snapshot;
  readonly activity = new Activity();
  private readonly closing = new AbortController();
  private readonly topRules = new TopRules();
  private readonly pace: Pace;
  private readonly file: SnapshotFile;
  private readonly copier: Copier;
  /** Scans and saves take turns. */
  private queue: Promise<unknown> = Promise.resolve();
  private nextScan: Promise<void> | undefined;
  private loading: Promise<void> | undefined;
  private copying: { needed: Promise<void>; all: Promise<void> } | undefined;
  private waiting = { scan: 0, copies: 0 };

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly store: ChangeStore,
    private readonly listener: TreeListener,
  ) {
    const { signal } = this.closing;
    this.snapshot = new Snapshot(paths.folders);
    this.pace = new Pace(this.activity, signal, () => this.waiting.scan > 0);
    this.file = new SnapshotFile(this.snapshot, store, this.pace);
    const copyPace = new Pace(this.activity, signal, () => this.waiting.copies > 0);
    this.copier = new Copier(this.snapshot, store, copyPace);
  }

  /** Whether someone waits for a scan. */
  get isScanning(): boolean {
    return this.waiting.scan > 0;
  }

  /** Reads what the last host saved, once. */
  load(): Promise<void> {
    return (this.loading ??= this.inTurn(() => this.file.load()));
  }

  /** Takes the first snapshot in the background, so that the first command need not wait for it. */
  warmUp(): void {
    if (!this.loading && this.paths.folders.length > 0) this.enqueueScan().catch(() => undefined);
  }

  /** Resolves once a scan that began after this call has ended. */
  async scan(): Promise<void> {
    this.waiting.scan++;
    await this.enqueueScan().finally(() => this.waiting.scan--);
  }

  /**
   * Hurries the copying for up to `patienceMs`. It resolves once there is a copy of each file that git does not
   * hold or, with `all`, of every file.
   */
  async copies(
    patienceMs: number,
    { named, all }: { named: readonly string[]; all: boolean },
  ): Promise<void> {
    const { uncopied, entries } = this.snapshot;
    const first = named.flatMap((path) => entries.get(path) ?? []).filter((entry) => uncopied.has(entry));
    const copyFirst = async () => {
      const batch = new Batch(this.store);
      for (const entry of first.slice(0, MOST_NAMED_COPIES))
        if (!this.closing.signal.aborted) await batch.add(this.copier.copy(entry), entry.size);
      await batch.finish();
    };
    this.waiting.copies++;
    await within(patienceMs, Promise.all([copyFirst(), all ? this.copying?.all : this.copying?.needed]));
    this.waiting.copies--;
  }

  /** Resolves once nothing more will be written. */
  async close(): Promise<void> {
    this.closing.abort(new Error('Callkeeper closed'));
    await Promise.allSettled([this.queue, this.copying?.all]);
  }

  private enqueueScan(): Promise<void> {
    this.load().catch(() => undefined);
    return (this.nextScan ??= this.inTurn(async () => {
      const { snapshot, store, topRules, pace, listener, paths } = this;
      this.nextScan = undefined;
      const home = orNothing(() => realPath(paths.home)) ?? paths.home;
      if (paths.folders.some((folder) => isInside(home, folder)))
        throw new Error('the workspace lies in the state folder');
      await new Scan({
        snapshot,
        store,
        topRules,
        pace,
        listener,
        excluded: new Set([home, ...paths.folders]),
      }).run();
      listener.scanned(snapshot.scannedAt);
      this.copier.renew();
      await this.copier.consultGit(topRules.repositories, pace);
      this.copyRest();
      // A few changes are saved at once. No call waits while many are.
      if (snapshot.unsaved.size < FEW_CHANGES) await this.save();
      else this.inTurn(() => this.save()).catch(() => undefined);
    }));
  }

  private copyRest(): void {
    if (this.copying || !this.copier.hasWork) return;
    const needed = this.copier.fill(({ blob }) => !blob).catch(() => undefined);
    const all = needed
      .then(() => this.copier.fill(() => true))
      .then(() => this.copier.consultGit(this.topRules.repositories))
      .then(() => void this.inTurn(() => this.save()).catch(() => undefined))
      .catch(() => undefined)
      .finally(() => (this.copying = undefined));
    this.copying = { needed, all };
  }

  private save(): Promise<void> {
    // On a full disk the next host takes the snapshot anew.
    return this.file.save().catch(() => undefined);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.queue.then(() => {
      this.closing.signal.throwIfAborted();
      return work();
    });
    this.queue = done.catch(() => undefined);
    return done;
  }
}
