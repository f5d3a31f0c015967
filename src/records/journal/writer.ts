import { rmSync } from 'node:fs';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { privateKeyOf } from '../keys/key-pair';
import { ReadingKeys } from '../keys/reading-keys';
import { type WritingKeys, writingKeys } from '../keys/writing-keys';
import type { OpenCall } from './entry';
import { Heads, type Signer } from './heads';
import { OpenCalls } from './open-calls';
import type { Pending } from './pending';
import { planPruning } from './pruning';
import { lastEntries, type LastEntry, readOrphanedCalls } from './orphaned-calls';
import { journalFolder, listSegments, segmentFile, sizeOf, writerOf } from './segment-files';
import { SegmentWriter } from './segment-writer';
import { type Claim, Writers } from './writers';

/** This bounds what recovery reads, and what the sidebar must decrypt before its first rows. */
const SEGMENT_BYTES = 2 * 1024 * 1024;

/** What is still to be written about a dead writer. Its claim is held until then. */
interface Takeover {
  open: OpenCall[];
  unpinned: LastEntry[];
}

/** One run of a host in the journal: its series of segments, and the calls that it answers for. */
export class Writer {
  readonly open = new OpenCalls();
  private readonly folder: string;
  private readonly heads: Heads;
  private readonly writers: Writers;
  private readonly takeovers = new Map<string, Takeover>();
  private stored: WritingKeys | undefined;
  private segment: SegmentWriter | undefined;
  private mustRotate = false;

  constructor(
    private readonly paths: WorkspacePaths,
    private readonly limit: () => number,
  ) {
    this.folder = journalFolder(paths.state);
    this.heads = new Heads(paths.state);
    this.writers = new Writers(paths.state);
  }

  get keys(): WritingKeys {
    return (this.stored ??= writingKeys(this.paths.home));
  }

  get hasTakeovers(): boolean {
    return this.takeovers.size > 0;
  }

  /** If it throws, nothing is lost: each event is still in `pending`, or waits in its segment. */
  write(pending: Pending): void {
    this.segment?.write();
    if (this.hasTakeovers) this.writeTakeovers(pending.since ?? Date.now());
    if (pending.since === undefined) return;
    const segment = this.writable(pending.since);
    for (const batches of pending.take()) {
      segment.addCalls(batches);
      for (const { note } of batches) this.open.apply(note);
    }
    segment.write();
  }

  /** Work for the next write that can be done while nobody waits for it. */
  prepare(): void {
    this.segment?.prepare();
  }

  async sync(): Promise<void> {
    await this.segment?.sync();
  }

  async checkpoint(): Promise<void> {
    // Writing to a deleted file succeeds, and records nothing.
    if (this.segment?.isDeleted) this.mustRotate = true;
    else await this.segment?.checkpoint();
  }

  /** Takes over the open calls of dead writers. It needs no free space: the next `write` records it. */
  async inherit(): Promise<OpenCall[]> {
    const inherited: OpenCall[] = [];
    for (const claim of this.writers.abandoned()) {
      if (await this.wasInherited(claim)) this.writers.remove(claim);
      else if (this.writers.takeOver(claim)) inherited.push(...(await this.inheritFrom(claim.writer)));
    }
    return inherited;
  }

  /** `complete` is false if some events could not be written. */
  close(complete: boolean): void {
    const { self } = this.writers;
    let settled = false;
    try {
      this.segment?.seal();
      settled = complete && this.open.list().length === 0;
    } catch {
      // The next host finds the segment as after a crash.
      this.segment?.release();
    }
    this.segment = undefined;
    if (settled) this.writers.remove(this.writers.ours(self));
    for (const { writer, holder } of this.writers.claims()) if (holder === self) this.writers.letGo(writer);
  }

  /** Its holder died between noting that it took the calls over and removing the claim. */
  private async wasInherited({ writer, holder }: Claim): Promise<boolean> {
    return holder !== writer && (await readOrphanedCalls(this.folder, holder)).inherited.includes(writer);
  }

  private async inheritFrom(writer: string): Promise<OpenCall[]> {
    const { open } = await readOrphanedCalls(this.folder, writer);
    const unpinned = await lastEntries(this.folder, this.heads, writer);
    this.takeovers.set(writer, { open: [...open], unpinned });
    return open;
  }

  /** Makes inherited calls our own on disk, so that they pass on again if we die. It can be tried again. */
  private writeTakeovers(at: number): void {
    for (const [writer, takeover] of this.takeovers) {
      for (const { position, signer } of takeover.unpinned) {
        if (signer === this.keys.signing.public) this.heads.record(position, this.signer().key);
      }
      takeover.unpinned = [];
      if (takeover.open.length > 0) {
        this.writable(at).addSigned('inherited', { writer, open: takeover.open });
        this.open.add(takeover.open);
        takeover.open = [];
      }
      this.segment?.writeDurably();
      this.writers.remove(this.writers.ours(writer));
      this.takeovers.delete(writer);
    }
  }

  private writable(at: number): SegmentWriter {
    const segmentBytes = Math.min(SEGMENT_BYTES, this.limit() / 8);
    if (this.segment) {
      const { size, position } = this.segment;
      if (size < segmentBytes && !this.mustRotate && !position.closed) return this.segment;
      this.segment.seal();
      this.segment = undefined;
    }
    this.writers.enter();
    this.segment = SegmentWriter.begin({
      folder: this.folder,
      heads: this.heads,
      writer: this.writers.self,
      signer: this.signer(),
      recipients: new ReadingKeys(this.paths.home).recipients(),
      open: this.open.list(),
      at,
    });
    this.mustRotate = false;
    this.prune(this.segment, this.limit() - segmentBytes);
    return this.segment;
  }

  private prune(segment: SegmentWriter, room: number): void {
    const names = listSegments(this.folder);
    const lastOf = new Map(names.map((name) => [writerOf(name), name]));
    const needed = new Set(this.writers.claims().map(({ writer }) => lastOf.get(writer)));
    const uses = names.map((name) => ({ name, bytes: sizeOf(this.folder, name), needed: needed.has(name) }));
    const plan = planPruning(uses, room);
    if (!plan) return;
    segment.addSigned('pruned', plan.note);
    segment.writeDurably();
    for (const name of plan.remove) rmSync(segmentFile(this.folder, name), { force: true });
  }

  private signer(): Signer {
    const { signing } = this.keys;
    return { key: privateKeyOf('Ed25519', signing), public: signing.public };
  }
}
