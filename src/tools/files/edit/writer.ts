import { ConnectionLost, contentDigest } from '../disk/disk';
import { FileError } from '../file-error';
import { refuseSealed, wrongKind, type Target } from '../locator';
import { Lines } from '../text/lines';
import { fileTooLarge, type PlannedChange, type OpenFile } from './change';
import { judgeReadBack, type ReadBack } from './read-back';
import type { UndoCopies } from './undo-copies';
import type { Config } from '../../../config/schema/config';
import type { SeenLinesStore } from '../seen-lines-store';

const MOST_TRIES = 8;

export interface Written {
  readonly change: PlannedChange;
  /** What was read back, or why no answer came. */
  readonly outcome: ReadBack | ConnectionLost;
  /** The file had other hard links, which keep the old content. */
  readonly isSplit?: boolean;
}

/** Reads files for editing, and writes changes so that none overwrites another. */
export class FileWriter {
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(
    private readonly config: () => Config,
    private readonly seenLines: SeenLinesStore,
    private readonly copies: UndoCopies,
  ) {}

  async open(target: Target, sessionId = ''): Promise<OpenFile> {
    const { kind, disk, path, address, shown, size } = target;
    if (kind === 'folder' || kind === 'special') throw wrongKind(target);
    const maxBytes = this.config().limits.editableFileBytes;
    let bytes: Buffer = Buffer.alloc(0);
    if (kind === 'file') {
      refuseSealed(target);
      if (size <= maxBytes) bytes = await disk.read(path, 1, maxBytes + 1);
      if (Math.max(size, bytes.length) > maxBytes)
        throw fileTooLarge(`${shown} is`, Math.max(size, bytes.length), maxBytes);
    }
    const seen = this.seenLines.of(sessionId, address);
    return { target, address, maxBytes, lines: new Lines(bytes), seen };
  }

  /** Runs one edit of a file at a time, so that the edits of this host need not plan twice. */
  exclusively<Result>(address: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.queues.get(address) ?? Promise.resolve()).then(work);
    const turn = result.catch(() => undefined);
    this.queues.set(address, turn);
    return result.finally(() => {
      if (this.queues.get(address) === turn) this.queues.delete(address);
    });
  }

  /** Plans against the file as it is, and plans again if another program gets in before the write. */
  async write(callId: string, sessionId: string, plan: () => Promise<PlannedChange>): Promise<Written> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const change = await plan();
      const { target, original, content, restores } = change;
      const expected = contentDigest(original);
      const swap = { path: target.path, expected, content, mode: restores?.mode, writeId: callId };
      await this.copies.save(callId, sessionId, change);
      try {
        const swapped = await target.disk.swap(swap);
        if (swapped)
          return { change, outcome: judgeReadBack(swap, swapped.digest), isSplit: swapped.isSplit };
      } catch (error) {
        if (error instanceof ConnectionLost) return { change, outcome: error };
        this.copies.discard(callId);
        throw error;
      }
      this.copies.discard(callId);
    }
    throw new FileError('Another program keeps changing the file. Try again when it has finished.');
  }
}
