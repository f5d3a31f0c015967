import { mkdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { whenNotInUse, whenNotInUseSync } from '../../fs/in-use';
import type { Config } from '../../config/schema/config';
import { namesIn, orMissing } from '../../fs/missing';
import { DAY_MS } from '../../time/units';

/** Removal goes on to this share of the limit, so that the next write need not remove again. */
const LOW_WATER = 0.9;
/** Most change sets are far smaller than the block that each takes on the disk. */
const BLOCK_BYTES = 4096;
/** The host keeps their names in memory, and an undo lists them all. */
const MOST_FILES = 25_000;

const onDisk = (size = 0) => Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;

interface Usage {
  size: number;
  usedAt: number;
}

/** What is appended to one file in one write. */
interface Append {
  readonly parts: Buffer[];
  size: number;
  /** The offset of the first part, once all are written. */
  readonly offset: Promise<number>;
}

/** What is being written does not fit within `limits.undoBytes`. */
class StoreFull extends Error {
  constructor() {
    super('the undo store is full (limits.undoBytes)');
  }
}

/**
 * The folder of the undo store. Every write goes through it, and first removes the files that were least
 * recently used, so their size and their number stay bounded. Only the host writes.
 */
export class BoundedFolder {
  /** The files that a running call or the snapshot needs. */
  pinned: () => Set<string> = () => new Set();
  private usage: Map<string, Usage> | undefined;
  private total = 0;
  /** For each file, the append that has yet to begin, and the last one that has yet to end. */
  private readonly waiting = new Map<string, Append>();
  private readonly writing = new Map<string, Promise<unknown>>();

  constructor(
    readonly path: string,
    readonly limits: () => Config['limits'],
    private readonly mostFiles = MOST_FILES,
  ) {}

  file(name: string): string {
    return join(this.path, name);
  }

  names(): string[] {
    return namesIn(this.path);
  }

  /** Undefined if it is gone. Retention, or the user, may remove any file at any time. */
  sizeOf(name: string): number | undefined {
    return (
      statSync(this.file(name), { throwIfNoEntry: false })?.size ?? (this.writing.has(name) ? 0 : undefined)
    );
  }

  /** Returns the offset at which the bytes begin. `force` writes them even if they exceed the limit alone. */
  async append(name: string, bytes: Buffer, force = false): Promise<number> {
    this.makeRoom(name, bytes.length, force);
    this.note(name, (this.load().get(name)?.size ?? 0) + bytes.length);
    const append = this.waiting.get(name) ?? this.nextAppend(name);
    const start = append.size;
    append.parts.push(bytes);
    append.size += bytes.length;
    return (await append.offset) + start;
  }

  replace(name: string, bytes: Buffer): void {
    this.makeRoom(name, bytes.length, true);
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    whenNotInUseSync(() => writeFileAtomic.sync(this.file(name), bytes, { mode: 0o600, fsync: false }));
    this.note(name, bytes.length);
  }

  async replaceDurably(name: string, bytes: Buffer): Promise<void> {
    this.makeRoom(name, bytes.length, true);
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    await whenNotInUse(() => writeFileAtomic(this.file(name), bytes, { mode: 0o600 }));
    this.note(name, bytes.length);
  }

  /** Counts a file as used now, which puts off its removal. */
  touch(name: string): void {
    const size = statSync(this.file(name), { throwIfNoEntry: false })?.size;
    if (size === undefined) return;
    const now = new Date();
    utimesSync(this.file(name), now, now);
    this.note(name, Math.max(size, this.load().get(name)?.size ?? 0));
  }

  /** Waits until a file is on the disk, if it is still there. */
  async sync(name: string): Promise<void> {
    const file = await orMissing(open(this.file(name), 'r+'));
    try {
      await file?.datasync();
    } finally {
      await file?.close();
    }
  }

  remove(name: string): void {
    rmSync(this.file(name), { force: true });
    this.total -= onDisk(this.usage?.get(name)?.size);
    this.usage?.delete(name);
  }

  private nextAppend(name: string): Append {
    const parts: Buffer[] = [];
    const offset = Promise.resolve(this.writing.get(name)).then(() => {
      this.waiting.delete(name);
      return this.write(name, Buffer.concat(parts));
    });
    const ended: Promise<unknown> = offset
      .catch(() => undefined)
      .then(() => this.writing.get(name) === ended && this.writing.delete(name));
    this.writing.set(name, ended);
    const append = { parts, size: 0, offset };
    this.waiting.set(name, append);
    return append;
  }

  private async write(name: string, bytes: Buffer): Promise<number> {
    const create = () => open(this.file(name), 'a', 0o600);
    const file = await create().catch(() => mkdir(this.path, { recursive: true, mode: 0o700 }).then(create));
    try {
      const { size } = await file.stat();
      await file.writeFile(bytes);
      return size;
    } finally {
      await file.close();
    }
  }

  /** The map is kept in order of use. */
  private note(name: string, size: number): void {
    const usage = this.load();
    this.total += onDisk(size) - onDisk(usage.get(name)?.size);
    usage.delete(name);
    usage.set(name, { size, usedAt: Date.now() });
  }

  private makeRoom(target: string, size: number, force: boolean): void {
    const bytes = onDisk(size);
    const usage = this.load();
    const { undoBytes } = this.limits();
    const fits = (share: number) =>
      this.total + bytes <= undoBytes * share && usage.size < this.mostFiles * share;
    if (fits(1)) return;
    if (bytes > undoBytes * LOW_WATER && !force) throw new StoreFull();
    const pinned = this.pinned().add(target);
    for (const name of [...usage.keys()]) {
      if (fits(LOW_WATER)) break;
      if (!pinned.has(name) && !this.writing.has(name)) this.remove(name);
    }
    if (this.total + bytes > undoBytes && !force) throw new StoreFull();
  }

  /** Measures the folder before the first write, and removes what has expired. */
  private load(): Map<string, Usage> {
    if (this.usage) return this.usage;
    const found = this.names().flatMap((name): [string, Usage][] => {
      const stats = statSync(this.file(name), { throwIfNoEntry: false });
      // The name of a change set begins with its time.
      const usedAt = Number(/^(\d+)\./.exec(name)?.[1] ?? stats?.mtimeMs);
      return stats ? [[name, { size: stats.size, usedAt }]] : [];
    });
    this.usage = new Map(found.sort(([, a], [, b]) => a.usedAt - b.usedAt));
    this.total = found.reduce((sum, [, { size }]) => sum + onDisk(size), 0);
    const oldest = Date.now() - this.limits().undoDays * DAY_MS;
    for (const [name, { usedAt }] of found) if (usedAt < oldest) this.remove(name);
    return this.usage;
  }
}
