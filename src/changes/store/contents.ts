import { randomBytes } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { deflateRaw, deflateRawSync, inflateRawSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { orNothing } from '../../errors/caught';
import type { Sealer } from '../../secrets/sealer';
import { DAY_MS } from '../../time/units';
import { contentId, packsOf, type Copy, type Version } from '../version';
import type { BoundedFolder } from './bounded-folder';

const MiB = 1024 * 1024;
/** Space is freed a pack at a time, so a pack is a small share of the store. */
const PACK = { bytes: 4 * MiB, share: 1 / 32 };
/** A smaller file is stored whole. A longer chain of deltas would be slow to read. */
const DELTA = { fromBytes: 2048, depth: 100, chainBytes: 128 * MiB };
const SAMPLE_BYTES = 64 * 1024;

/** The file is the first `head` and the last `tail` bytes of `base`, with the record's bytes between them. */
interface Delta {
  base: Copy;
  head: number;
  tail: number;
}

export interface PutOptions {
  /** An earlier version of the same file, against which a small edit is stored. */
  readonly base?: Version | null;
  /** Stores it even if it exceeds the limit alone. */
  readonly force?: boolean;
}

/**
 * Files' bytes, compressed and sealed, in pack files that are only appended to. A `Copy` says where to
 * read, so there is no index, and any process can read while the host writes.
 */
export class Contents {
  private current: { pack: string; size: number } | undefined;
  private readonly retired = new Set<string>();
  private readonly known = new LRUCache<string, Copy>({ max: 2000 });
  /** Spares a file that is edited again and again the reading of its chain of deltas. */
  private latest: { id: string; bytes: Buffer } | undefined;
  private comparing = Promise.resolve();

  constructor(
    private readonly folder: BoundedFolder,
    private readonly sealer: Sealer,
  ) {}

  /** Throws if the store or the disk is full. */
  async put(bytes: Buffer, id: string, { base, force }: PutOptions = {}): Promise<Copy> {
    const known = this.known.get(id);
    if (known && this.isUsable(known)) return known;
    const delta = base ? await this.deltaOf(bytes, base) : undefined;
    const record = this.sealer.seal(await encode(bytes, delta));
    const pack = this.packFor(record.length);
    const copy: Copy = { pack, offset: await this.folder.append(pack, record, force), length: record.length };
    if (delta) {
      copy.depth = (delta.base.depth ?? 0) + 1;
      copy.bases = [...new Set(packsOf({ copy: delta.base }))].filter((other) => other !== pack);
    }
    if (base) this.latest = { id, bytes };
    this.known.set(id, copy);
    return copy;
  }

  /** Undefined if no copy was made, or if it has expired or is damaged. It never gives other bytes. */
  get({ id, copy, bytes }: Version): Buffer | undefined {
    if (bytes || !copy) return bytes;
    const read = orNothing(() => this.read(copy));
    return read && contentId(read) === id ? read : undefined;
  }

  /**
   * Whether new copies may refer to this pack. Each reference puts off a pack's expiry, so references stop at
   * half the age limit, and what is still needed is copied anew.
   */
  isLive(pack: string): boolean {
    const isYoung = Date.now() - parseInt(pack, 36) < (this.folder.limits().undoDays * DAY_MS) / 2;
    return isYoung && !this.retired.has(pack) && this.folder.sizeOf(pack) !== undefined;
  }

  retire(pack: string): void {
    this.retired.add(pack);
  }

  private isUsable(copy: Copy): boolean {
    return packsOf({ copy }).every((pack) => this.isLive(pack));
  }

  private packFor(bytes: number): string {
    const most = Math.min(PACK.bytes, this.folder.limits().undoBytes * PACK.share);
    if (!this.current || this.current.size + bytes > most || !this.isLive(this.current.pack))
      this.current = { pack: `${Date.now().toString(36)}-${randomBytes(4).toString('hex')}.pack`, size: 0 };
    this.current.size += bytes;
    return this.current.pack;
  }

  private async deltaOf(bytes: Buffer, base: Version): Promise<Delta | undefined> {
    const { copy } = base;
    const depth = Math.min(DELTA.depth, DELTA.chainBytes / bytes.length);
    if (!copy || bytes.length < DELTA.fromBytes || (copy.depth ?? 0) >= depth || !this.isUsable(copy))
      return undefined;
    // The files of a batch would otherwise all be compared in one turn.
    await (this.comparing = this.comparing.then(() => nextTurn()));
    const old = this.latest && this.latest.id === base.id ? this.latest.bytes : this.get(base);
    if (!old) return undefined;
    const shorter = Math.min(old.length, bytes.length);
    let [head, tail] = [0, 0];
    while (head < shorter && old[head] === bytes[head]) head++;
    while (head + tail < shorter && old[old.length - 1 - tail] === bytes[bytes.length - 1 - tail]) tail++;
    return head + tail > bytes.length / 2 ? { base: copy, head, tail } : undefined;
  }

  private read({ pack, offset, length }: Copy): Buffer {
    const record = Buffer.alloc(length);
    const file = openSync(this.folder.file(pack), 'r');
    try {
      readSync(file, record, 0, length, offset);
    } finally {
      closeSync(file);
    }
    const { bytes, delta } = decode(this.sealer.open(record));
    if (!delta) return bytes;
    const base = this.read(delta.base);
    return Buffer.concat([base.subarray(0, delta.head), bytes, base.subarray(base.length - delta.tail)]);
  }
}

/** A record is one line of JSON, the delta or `null`, and then the deflated bytes. */
async function encode(whole: Buffer, delta: Delta | undefined): Promise<Buffer> {
  const bytes = delta ? whole.subarray(delta.head, whole.length - delta.tail) : whole;
  // Deflating megabytes of an image or an archive would gain nothing.
  const isDense =
    bytes.length > 4 * SAMPLE_BYTES &&
    deflateRawSync(bytes.subarray(0, SAMPLE_BYTES), { level: 1 }).length > SAMPLE_BYTES * 0.9;
  const header = Buffer.from(`${JSON.stringify(delta ?? null)}\n`);
  const deflate = bytes.length > SAMPLE_BYTES ? promisify(deflateRaw) : deflateRawSync;
  // zlib's buffer is 16 KB unless it is told, and many small files would keep the garbage collector busy.
  const chunkSize = Math.min(bytes.length + 64, MiB);
  return Buffer.concat([header, await deflate(bytes, { level: isDense ? 0 : 1, chunkSize })]);
}

function decode(record: Buffer): { bytes: Buffer; delta: Delta | null } {
  const end = record.indexOf('\n');
  const delta = JSON.parse(record.toString('utf8', 0, end)) as Delta | null;
  return { delta, bytes: inflateRawSync(record.subarray(end + 1)) };
}
