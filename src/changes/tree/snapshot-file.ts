import { readFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { orNothing } from '../../errors/caught';
import type { ChangeStore } from '../store/change-store';
import { openJson, sealJson } from '../store/sealed-json';
import type { Copy } from '../version';
import type { Pace } from './pace';
import { newEntry, type Entry, type HistoryEntry, type Snapshot } from './snapshot';

export const SNAPSHOT_FILE = 'snapshot';
const ROWS_IN_A_FRAME = 500;
const LENGTH_BYTES = 4;

type Row =
  | [removed: string]
  | [
      string,
      Entry['kind'],
      mode: number | null,
      size: number,
      modifiedAt: number | null,
      changedAt: number,
      id: string | null,
      Copy | null,
      inode?: number | null,
    ];

interface Frame {
  rows: Row[];
  /** On the last frame of each save. */
  end?: { roots: string[]; scannedAt: number; historySince: number; history: HistoryEntry[] };
}

/**
 * Keeps the snapshot for the next host, which then need not copy every file again, and can tell what an adopted
 * job changed. The file is a log of sealed frames, each after its length. It is a cache: if it is lost or
 * damaged, the snapshot is taken anew.
 */
export class SnapshotFile {
  /** The file's size after the last save. Undefined if the next save must begin it anew. */
  private size: number | undefined;
  private rows = 0;
  private lastSavedChange: HistoryEntry | undefined;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly store: ChangeStore,
    private readonly pace: Pace,
  ) {}

  async load(): Promise<void> {
    const { snapshot, store, pace } = this;
    const bytes = await readFile(store.folder.file(SNAPSHOT_FILE)).catch(() => Buffer.alloc(0));
    const rows = new Map<string, Row>();
    const ends: NonNullable<Frame['end']>[] = [];
    let [pending, wholeUpTo] = [[] as Row[], 0];
    for (let at = 0; at + LENGTH_BYTES <= bytes.length;) {
      if (pace.isDue) await pace.rest();
      const sealed = bytes.subarray(at + LENGTH_BYTES, (at += LENGTH_BYTES + bytes.readUInt32BE(at)));
      const frame = orNothing(() => openJson(store.sealer, sealed) as Frame);
      if (!frame) break;
      pending.push(...frame.rows);
      if (!frame.end) continue;
      for (const row of pending) rows.set(row[0], row);
      ends.push(frame.end);
      this.rows += pending.length + 1;
      [pending, wholeUpTo] = [[], at];
    }
    const last = ends.at(-1);
    if (!last || last.roots.join('\0') !== snapshot.roots.map(({ path }) => path).join('\0')) return;
    // A folder must be there before what it holds.
    for (const row of [...rows.values()].sort((a, b) => a[0].length - b[0].length)) {
      if (pace.isDue) await pace.rest();
      this.restore(row);
    }
    Object.assign(snapshot, { scannedAt: last.scannedAt, historySince: last.historySince });
    for (const { history } of ends) for (const change of history) snapshot.remember(change);
    snapshot.unsaved.clear();
    this.lastSavedChange = snapshot.history.at(-1);
    this.size = wholeUpTo;
  }

  /** Appends what has changed. It must not run during a scan. */
  async save(): Promise<void> {
    const { snapshot, store, pace } = this;
    const { entries, unsaved, scannedAt, historySince } = snapshot;
    const isWhole = this.size !== undefined && store.folder.sizeOf(SNAPSHOT_FILE) === this.size;
    if (isWhole && unsaved.size === 0) return;
    const isFresh = !isWhole || this.rows > 3 * entries.size + 1000;
    const paths = [...(isFresh ? entries.keys() : unsaved)];
    const history = snapshot.history.slice(
      isFresh || !this.lastSavedChange ? 0 : snapshot.history.lastIndexOf(this.lastSavedChange) + 1,
    );
    const end = { roots: snapshot.roots.map(({ path }) => path), scannedAt, historySince, history };
    unsaved.clear();
    this.size = undefined;
    if (isFresh) store.folder.remove(SNAPSHOT_FILE);
    this.rows = (isFresh ? 0 : this.rows) + paths.length + 1;
    for (let from = 0; ; from += ROWS_IN_A_FRAME) {
      const rows = paths.slice(from, from + ROWS_IN_A_FRAME).map((path) => rowOf(path, entries.get(path)));
      const isLast = from + ROWS_IN_A_FRAME >= paths.length;
      const size = await this.append({ rows, end: isLast ? end : undefined });
      if (isLast) return void Object.assign(this, { size, lastSavedChange: snapshot.history.at(-1) });
      if (pace.isDue) await pace.rest();
    }
  }

  private async append(frame: Frame): Promise<number> {
    const sealed = sealJson(this.store.sealer, frame);
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32BE(sealed.length);
    const framed = Buffer.concat([length, sealed]);
    return (await this.store.folder.append(SNAPSHOT_FILE, framed)) + framed.length;
  }

  private restore(row: Row): void {
    const { snapshot, store } = this;
    if (row.length === 1) return;
    const [path, kind, mode, size, modifiedAt, changedAt, id, copy, inode] = row;
    const root = snapshot.entries.get(path);
    const folder = snapshot.entries.get(dirname(path));
    const entry = root ?? newEntry(path, kind);
    if (!root && !folder?.children) return;
    if (!root && folder) snapshot.add(folder, basename(path), entry);
    Object.assign(entry, {
      mode: mode ?? undefined,
      size,
      modifiedAt: modifiedAt ?? undefined,
      changedAt,
      id: id ?? undefined,
      inode: inode ?? undefined,
    });
    if (copy) snapshot.setCopy(entry, copy);
    else if (kind === 'file' && size <= store.folder.limits().undoFileBytes) snapshot.uncopied.add(entry);
  }
}

function rowOf(path: string, entry: Entry | undefined): Row {
  if (!entry) return [path];
  const {
    kind,
    mode = null,
    size,
    modifiedAt = null,
    changedAt,
    id = null,
    copy = null,
    inode = null,
  } = entry;
  return [path, kind, mode, size, modifiedAt, changedAt, id, copy, inode];
}
