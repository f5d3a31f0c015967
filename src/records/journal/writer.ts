import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { privateKeyOf } from '../keys/key-pair';
import { ReadingKeys } from '../keys/reading-keys';
import { WritingKeys } from '../keys/writing-keys';
import type { OpenCall } from './entry';
import { Heads } from './heads';
import { OpenCalls } from './open-calls';
import type { Batch, EventQueue } from './event-queue';
import { planPruning } from './pruning';
import { type Inheritance, readInheritance } from './recovery';
import { type Copy, ReplayBuffer } from './replay-buffer';
import { journalFolder, listSegments, segmentPath, sizeOf, writerOf } from './segment-files';
import { SegmentWriter } from './segment-writer';
import { WriterMarkers } from './writer-markers';

/** This bounds what recovery reads, and what the sidebar must decrypt before its first rows. */
const SEGMENT_BYTES = 2 * 1024 * 1024;

const newWriterId = () => randomBytes(6).toString('hex');

/** One process's series of segments, and the open calls that it must end or leave to the next host. */
export class Writer {
  readonly keys: WritingKeys;
  private readonly folder: string;
  private readonly heads: Heads;
  private readonly markers: WriterMarkers;
  private readonly open = new OpenCalls();
  private readonly replay = new ReplayBuffer();
  /** Not yet on record. Until they are, the dead writers' markers stay. */
  private readonly inheritances: Inheritance[] = [];
  /** A writer that loses its segment goes on under a new id, and recovers the old one like a dead writer. */
  private id = newWriterId();
  private readonly formerIds: string[] = [];
  /** The calls that were in flight at such a moment, which that recovery must leave alone. */
  private readonly carriedOver = new Set<string>();
  private segment: SegmentWriter | undefined;
  /** The files of the public keys for which the open segment is encrypted. */
  private keyFiles: string[] = [];
  /** True from the loss of a segment until the next has begun. */
  private lostSegment = false;

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly limit: () => number,
    private readonly onRepaired: () => void,
  ) {
    this.keys = new WritingKeys(paths.home);
    this.folder = journalFolder(paths.state);
    this.heads = new Heads(paths.state);
    this.markers = new WriterMarkers(paths.state);
  }

  /** Whether `write` has work to do even with no new event. */
  get isBehind(): boolean {
    return this.inheritances.length > 0 || (this.open.size > 0 && this.segment?.isInPlace() === false);
  }

  /** If it throws, nothing is lost: each event is still in `queue`, or waits in its segment. */
  write(queue: EventQueue): void {
    if (this.segment?.isInPlace() === false) this.loseSegment(this.segment);
    this.segment?.write();
    const at = queue.since ?? Date.now();
    this.recordInheritances(at);
    if (queue.length === 0 && !this.lostSegment) return;
    const segment = this.writableSegment(at);
    for (const batches of queue.take()) {
      this.add(segment, batches);
      for (const { metadata } of batches) this.open.apply(metadata);
    }
    segment.write();
  }

  async sync(): Promise<void> {
    await this.segment?.sync();
  }

  async checkpoint(): Promise<void> {
    if (!this.segment?.isInPlace()) return;
    // Only the next host needs these files, so they are not checked for every write.
    this.markers.ensure(this.id);
    this.keys.ensureStored();
    await this.segment.checkpoint();
  }

  /** Takes over the open calls of writers that are gone. It needs no free space: the next `write` records it. */
  async inherit(): Promise<OpenCall[]> {
    const known = this.inheritances.flatMap(({ writers }) => writers);
    const gone = this.markers.abandoned().flatMap(({ writer }) => (known.includes(writer) ? [] : [writer]));
    if (gone.length === 0) return [];
    const inheritance = await readInheritance(this.folder, this.heads, gone);
    const open = inheritance.open.filter(({ call_id }) => !this.carriedOver.has(call_id));
    this.inheritances.push({ ...inheritance, open });
    return [...open];
  }

  /** `complete` is false if some events could not be written. */
  close(complete: boolean): void {
    // Our segment may hold the ends of calls that a former id left open, so recovery must read both.
    const awaitsRecovery = this.markers.all().some(({ writer }) => this.formerIds.includes(writer));
    let settled = false;
    try {
      if (this.segment?.isInPlace() === false) this.segment.release();
      else {
        this.segment?.seal();
        settled = complete && this.open.size === 0 && !awaitsRecovery;
      }
    } catch {
      // The next host finds the segment as after a crash.
      this.segment?.release();
    }
    this.segment = undefined;
    if (settled) this.markers.remove(this.id);
    else this.markers.abandon(this.id);
  }

  /** Makes inherited calls our own on disk, so that they pass on again if we die. It can be tried again. */
  private recordInheritances(at: number): void {
    for (const { writers, open, ends } of [...this.inheritances]) {
      for (const { position, signer } of ends) {
        if (signer === this.keys.get().signing.public) this.heads.record(position, this.signer().key);
      }
      ends.length = 0;
      if (open.length > 0) {
        this.writableSegment(at).addSigned('inherited', { writers, open });
        this.open.add(open.splice(0));
      }
      this.segment?.writeDurably();
      for (const writer of writers) this.markers.remove(writer);
      this.inheritances.shift();
    }
  }

  /**
   * The segment's file was deleted, moved or replaced. Writing to it would succeed, and record nothing.
   * Its head stays, so that `verify` reports whatever is missing.
   */
  private loseSegment(segment: SegmentWriter): void {
    this.lostSegment = true;
    segment.release();
    this.segment = undefined;
    for (const { call_id } of this.open.list()) this.carriedOver.add(call_id);
    this.formerIds.push(this.id);
    this.id = newWriterId();
    for (const id of this.formerIds) this.markers.abandon(id);
  }

  private writableSegment(at: number): SegmentWriter {
    const segmentBytes = Math.min(SEGMENT_BYTES, this.limit() / 8);
    if (this.segment) {
      const { size, position } = this.segment;
      if (size < segmentBytes && !position.closed && this.keyFiles.every(existsSync)) return this.segment;
      this.segment.seal();
      this.segment = undefined;
    }
    const mayHaveLostCalls = this.lostSegment || !this.keyFiles.every(existsSync);
    const segment = (this.segment = this.beginSegment(at));
    const isReadable = ({ segment: name, end, recipients }: Copy) =>
      sizeOf(this.folder, name) >= end && recipients.some((key) => segment.recipients.includes(key));
    if (mayHaveLostCalls) for (const batch of this.replay.lost(isReadable)) this.add(segment, [batch]);
    if (this.lostSegment) this.onRepaired();
    this.lostSegment = false;
    this.prune(segment, this.limit() - segmentBytes);
    return segment;
  }

  private beginSegment(at: number): SegmentWriter {
    const { folder, heads } = this;
    const readingKeys = new ReadingKeys(this.paths.home);
    const recipients = readingKeys.recipients();
    this.keys.ensureStored();
    const signer = this.signer();
    this.markers.ensure(this.id);
    const open = this.open.list();
    const segment = SegmentWriter.begin({ folder, heads, writer: this.id, signer, recipients, open, at });
    this.keyFiles = recipients.map((key) => readingKeys.publicFile(key));
    return segment;
  }

  private add(segment: SegmentWriter, batches: Batch[]): void {
    const copy = { segment: segment.name, end: segment.addCalls(batches), recipients: segment.recipients };
    for (const batch of batches) this.replay.add(batch, copy);
  }

  private prune(segment: SegmentWriter, room: number): void {
    const names = listSegments(this.folder);
    const lastOf = new Map(names.map((name) => [writerOf(name), name]));
    const needed = new Set(this.markers.all().map(({ writer }) => lastOf.get(writer)));
    const uses = names.map((name) => ({ name, bytes: sizeOf(this.folder, name), needed: needed.has(name) }));
    const plan = planPruning(uses, room);
    if (!plan) return;
    segment.addSigned('pruned', plan.note);
    segment.writeDurably();
    for (const name of plan.remove) rmSync(segmentPath(this.folder, name), { force: true });
  }

  private signer() {
    const { signing } = this.keys.get();
    return { key: privateKeyOf('Ed25519', signing), public: signing.public };
  }
}
