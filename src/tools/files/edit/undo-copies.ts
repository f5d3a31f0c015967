import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../../state/workspace-paths';
import type { Config } from '../../../config/schema/config';
import { JsonFileStore } from '../../../state/json-file-store';
import { Sealer } from '../../../secrets/sealer';
import { FileError } from '../file-error';
import type { PlannedChange, OpenFile, NewContent } from './change';
import { WORKSPACE_STORES } from '../../../state/stores';

const DAY_MS = 86_400_000;
const SAVES_BETWEEN_PRUNES = 100;

/** A file's content in base64: sealed, or plain as 0.1.0 stored it. Null where the file did not exist. */
const contentSchema = z.union([z.object({ sealed: z.string() }), z.string(), z.null()]);

const copySchema = z.object({
  callId: z.string(),
  address: z.string(),
  /** Absent when the user made the change from a record. */
  sessionId: z.string().optional(),
  before: contentSchema,
  after: contentSchema,
  mode: z.number().optional(),
  /** The call that this one took back. */
  undoes: z.string().optional(),
});

type StoredCopy = z.infer<typeof copySchema>;

export interface UndoCopy extends Omit<StoredCopy, 'before' | 'after'> {
  before: Buffer | null;
  after: Buffer | null;
}

/**
 * A file's content before and after every recent edit, encrypted. A key is
 * `<time>.<hash of the address>.<call id>`, so a copy is found without opening the others.
 */
export class UndoCopies {
  private readonly store: JsonFileStore<StoredCopy>;
  private readonly sealer: Sealer;
  private lastTime = 0;
  private sincePrune = { saves: Infinity, bytes: 0 };

  constructor(
    paths: WorkspacePaths,
    private readonly config: () => Config,
  ) {
    this.store = new JsonFileStore(join(paths.state, WORKSPACE_STORES.undoCopies), copySchema);
    this.sealer = new Sealer(paths.home);
  }

  save(
    callId: string,
    sessionId: string | undefined,
    { target, original, content, restores }: PlannedChange,
  ): void {
    const seal = (bytes: Buffer | null) => bytes && { sealed: this.sealer.seal(bytes).toString('base64') };
    const [before, after] = [seal(original), seal(content)];
    const mode = original ? target.mode : undefined;
    this.lastTime = Math.max(this.lastTime + 1, Date.now());
    const key = `${this.lastTime}.${tagOf(target.address)}.${callId}`;
    this.store.set(key, {
      callId,
      address: target.address,
      sessionId,
      before,
      after,
      mode,
      undoes: restores?.callId,
    });

    const bytes = this.sincePrune.bytes + (before?.sealed.length ?? 0) + (after?.sealed.length ?? 0);
    this.sincePrune = { saves: this.sincePrune.saves + 1, bytes };
    if (this.sincePrune.saves >= SAVES_BETWEEN_PRUNES || bytes > this.config().limits.undoBytes / 16)
      this.prune(key);
  }

  /** For a write that turns out not to have happened. */
  discard(callId: string): void {
    const key = this.keyOf(callId);
    if (key !== undefined) this.store.delete(key);
  }

  ofCall(callId: string): UndoCopy | undefined {
    const key = this.keyOf(callId);
    const copy = key === undefined ? undefined : this.store.get(key);
    return copy && this.decrypt(copy);
  }

  /** The latest edit of a file that has not been undone: the session's own, or else any session's. */
  latest(address: string, sessionId: string): UndoCopy | undefined {
    const tag = `.${tagOf(address)}.`;
    const undone = new Set<string>();
    let anyones: StoredCopy | undefined;
    for (const key of this.newestFirst().filter((other) => other.includes(tag))) {
      const copy = this.store.get(key);
      if (!copy || undone.has(copy.callId)) continue;
      if (copy.undoes !== undefined) undone.add(copy.undoes);
      else if (copy.sessionId === sessionId) return this.decrypt(copy);
      else anyones ??= copy;
    }
    return anyones && this.decrypt(anyones);
  }

  private decrypt(copy: StoredCopy): UndoCopy {
    const bytesOf = (content: StoredCopy['before']) =>
      typeof content === 'string'
        ? Buffer.from(content, 'base64')
        : content && this.sealer.open(Buffer.from(content.sealed, 'base64'));
    try {
      return { ...copy, before: bytesOf(copy.before), after: bytesOf(copy.after) };
    } catch (error) {
      throw new FileError(
        `The undo copy of that edit cannot be read. ${(error as Error).message} Edit the file instead.`,
      );
    }
  }

  private keyOf(callId: string): string | undefined {
    return this.store.keys().find((key) => key.endsWith(`.${callId}`));
  }

  private newestFirst(): string[] {
    return this.store.keys().sort().reverse();
  }

  private prune(spared: string): void {
    const { undoBytes, undoDays } = this.config().limits;
    const oldest = Date.now() - undoDays * DAY_MS;
    let total = 0;
    for (const key of this.newestFirst()) {
      total += statSync(this.store.file(key), { throwIfNoEntry: false })?.size ?? 0;
      if (key !== spared && (total > undoBytes || parseInt(key) < oldest)) this.store.delete(key);
    }
    this.sincePrune = { saves: 0, bytes: 0 };
  }
}

/** Takes an edit back, if the file is still exactly as that edit left it. */
export function undoContent({ target, lines }: OpenFile, copy: UndoCopy): NewContent {
  const left = copy.after;
  if (left === null ? target.kind !== 'missing' : target.kind !== 'file' || !left.equals(lines.bytes)) {
    throw new FileError(
      `${target.shown} has changed since that edit, and undoing it would overwrite the later change. Edit it instead.`,
    );
  }
  return {
    content: copy.before,
    restores: { callId: copy.callId, mode: left ? undefined : copy.mode },
  };
}

function tagOf(address: string): string {
  return createHash('sha256').update(address).digest('hex').slice(0, 24);
}
