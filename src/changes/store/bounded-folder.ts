import {
  closeSync,
  fstatSync,
  fsyncSync,
  mkdirSync,
  openSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { whenNotInUseSync } from '../../fs/in-use';
import type { Config } from '../../config/schema/config';
import { orNothing } from '../../errors/caught';
import { namesIn } from '../../fs/missing';
import { DAY_MS } from '../../time/units';

/** Removal goes on to this share of the limit, so that the next write need not remove again. */
const LOW_WATER = 0.9;

interface Usage {
  size: number;
  usedAt: number;
}

/** What is being written does not fit within `limits.undoBytes`. */
class StoreFull extends Error {
  constructor() {
    super('the undo store is full (limits.undoBytes)');
  }
}

/**
 * The folder of the undo store. Every write goes through it, and first removes the files that were least
 * recently used, so the total stays within `limits.undoBytes`. Only the host writes.
 */
export class BoundedFolder {
  /** The files that a running call or the snapshot needs. */
  pinned: () => Set<string> = () => new Set();
  private usage: Map<string, Usage> | undefined;
  private total = 0;

  constructor(
    readonly path: string,
    readonly limits: () => Config['limits'],
  ) {}

  file(name: string): string {
    return join(this.path, name);
  }

  names(): string[] {
    return namesIn(this.path);
  }

  /** Undefined if it is gone. Retention, or the user, may remove any file at any time. */
  sizeOf(name: string): number | undefined {
    return statSync(this.file(name), { throwIfNoEntry: false })?.size;
  }

  /** Returns the offset at which the bytes begin. `force` writes them even if they exceed the limit alone. */
  append(name: string, bytes: Buffer, force = false): number {
    this.makeRoom(name, bytes.length, force);
    const file = orNothing(() => openSync(this.file(name), 'a', 0o600)) ?? this.create(name);
    try {
      const offset = fstatSync(file).size;
      this.note(name, offset + bytes.length);
      writeFileSync(file, bytes);
      return offset;
    } finally {
      closeSync(file);
    }
  }

  replace(name: string, bytes: Buffer, fsync: boolean): void {
    this.makeRoom(name, bytes.length, true);
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    whenNotInUseSync(() => writeFileAtomic.sync(this.file(name), bytes, { mode: 0o600, fsync }));
    this.note(name, bytes.length);
  }

  /** Counts a file as used now, which puts off its removal. */
  touch(name: string, fsync: boolean): void {
    const size = this.sizeOf(name);
    if (size === undefined) return;
    const now = new Date();
    utimesSync(this.file(name), now, now);
    this.note(name, size);
    if (!fsync) return;
    const file = openSync(this.file(name), 'r+');
    try {
      fsyncSync(file);
    } finally {
      closeSync(file);
    }
  }

  remove(name: string): void {
    rmSync(this.file(name), { force: true });
    this.total -= this.usage?.get(name)?.size ?? 0;
    this.usage?.delete(name);
  }

  private create(name: string): number {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    return openSync(this.file(name), 'a', 0o600);
  }

  /** The map is kept in order of use. */
  private note(name: string, size: number): void {
    const usage = this.load();
    this.total += size - (usage.get(name)?.size ?? 0);
    usage.delete(name);
    usage.set(name, { size, usedAt: Date.now() });
  }

  private makeRoom(target: string, bytes: number, force: boolean): void {
    const usage = this.load();
    const { undoBytes } = this.limits();
    if (this.total + bytes <= undoBytes) return;
    if (bytes > undoBytes * LOW_WATER && !force) throw new StoreFull();
    const pinned = this.pinned().add(target);
    for (const name of [...usage.keys()]) {
      if (this.total + bytes <= undoBytes * LOW_WATER) break;
      if (!pinned.has(name)) this.remove(name);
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
    this.total = found.reduce((sum, [, { size }]) => sum + size, 0);
    const oldest = Date.now() - this.limits().undoDays * DAY_MS;
    for (const [name, { usedAt }] of found) if (usedAt < oldest) this.remove(name);
    return this.usage;
  }
}
