import { ConnectionLost, contentDigest, type Swap, type SwapResult } from '../disk/disk';
import { FileError } from '../file-error';
import { refuseSealed, wrongKind, type Target } from '../locator';
import { Lines } from '../text/lines';
import type { FileToolServices } from '../services';
import { changeOf, fileTooLarge, type PlannedChange, type OpenFile, type NewContent } from './change';
import type { UndoCopies } from './undo-copies';

const MOST_TRIES = 8;

export interface Written {
  readonly change: PlannedChange;
  readonly swap: Swap;
  /** What was read back, or why no answer came. */
  readonly answer: SwapResult | ConnectionLost;
}

/** Who is writing. The user, undoing from a record, has no session. */
export interface Author {
  readonly callId: string;
  readonly sessionId?: string;
}

/** Reads files for editing, and writes changes so that none overwrites another. */
export class FileWriter {
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly bench: FileToolServices,
    private readonly copies: UndoCopies,
  ) {}

  async open(target: Target, sessionId = ''): Promise<OpenFile> {
    const { kind, disk, path, address, shown, size } = target;
    if (kind === 'folder' || kind === 'special') throw wrongKind(target);
    const maxBytes = this.bench.config().limits.editableFileBytes;
    let bytes: Buffer = Buffer.alloc(0);
    if (kind === 'file') {
      refuseSealed(target);
      if (size <= maxBytes) bytes = await disk.read(path, 1, maxBytes + 1);
      if (Math.max(size, bytes.length) > maxBytes)
        throw fileTooLarge(`${shown} is`, Math.max(size, bytes.length), maxBytes);
    }
    const sight = this.bench.seenLines.of(sessionId, address);
    return { target, address, maxBytes, lines: new Lines(bytes), sight };
  }

  plan(file: OpenFile, wish: NewContent): PlannedChange {
    if (this.bench.isUnsaved(file.target)) {
      throw new FileError(
        `${file.target.shown} has unsaved changes in the editor. Ask the user to save or revert it.`,
      );
    }
    return changeOf(file, wish);
  }

  /** Runs one edit of a file at a time, so that the edits of this host need not plan twice. */
  async exclusively<Result>(address: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.turns.get(address) ?? Promise.resolve()).then(work);
    const turn = result.catch(() => undefined);
    this.turns.set(address, turn);
    try {
      return await result;
    } finally {
      if (this.turns.get(address) === turn) this.turns.delete(address);
    }
  }

  /** Plans against the file as it is, and plans again if another program gets in before the write. */
  async write({ callId, sessionId }: Author, plan: () => Promise<PlannedChange>): Promise<Written> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const change = await plan();
      const { target, original, content, restores } = change;
      const swap = {
        path: target.path,
        expected: contentDigest(original),
        content,
        mode: restores?.mode,
        ticket: callId,
      };
      this.copies.save(callId, sessionId, change);
      try {
        const answer = await target.disk.swap(swap);
        if (answer) return { change, swap, answer };
      } catch (error) {
        if (error instanceof ConnectionLost) return { change, swap, answer: error };
        this.copies.discard(callId);
        throw error;
      }
      this.copies.discard(callId);
    }
    throw new FileError('Another program keeps changing the file. Try again when it has finished.');
  }
}
