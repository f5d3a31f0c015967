import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../../state/workspace-paths';
import type { Config } from '../../../config/schema/config';
import { JsonFileStore } from '../../../state/json-file-store';
import { FileError } from '../file-error';
import type { PlannedChange, OpenFile, NewContent } from './change';
import { WORKSPACE_STORES } from '../../../state/stores';

const DAY_MS = 86_400_000;
const SAVES_BETWEEN_PRUNES = 100;

const copySchema = z.object({
  callId: z.string(),
  address: z.string(),
  /** Absent when the user made the change from a record. */
  sessionId: z.string().optional(),
  /** Base64, or null where the file did not exist. */
  before: z.string().nullable(),
  after: z.string().nullable(),
  mode: z.number().optional(),
  /** The call that this one took back. */
  undoes: z.string().optional(),
});

export type UndoCopy = z.infer<typeof copySchema>;

/** Both sides of every recent edit. A key is `<time>.<hash of the address>.<call id>`, so names are the index. */
export class UndoCopies {
  private readonly store: JsonFileStore<UndoCopy>;
  private lastTime = 0;
  private sincePrune = { saves: Infinity, bytes: 0 };

  constructor(
    paths: WorkspacePaths,
    private readonly config: () => Config,
  ) {
    this.store = new JsonFileStore(join(paths.state, WORKSPACE_STORES.undoCopies), copySchema);
  }

  save(
    callId: string,
    sessionId: string | undefined,
    { target, original, content, restores }: PlannedChange,
  ): void {
    const [before, after] = [original?.toString('base64') ?? null, content?.toString('base64') ?? null];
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

    const bytes = this.sincePrune.bytes + (before?.length ?? 0) + (after?.length ?? 0);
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
    return key === undefined ? undefined : this.store.get(key);
  }

  /** A session's own latest edit of a file that still stands; failing that, anyone's. */
  latest(address: string, sessionId: string): UndoCopy | undefined {
    const tag = `.${tagOf(address)}.`;
    const undone = new Set<string>();
    let anyones: UndoCopy | undefined;
    for (const key of this.newestFirst().filter((other) => other.includes(tag))) {
      const copy = this.store.get(key);
      if (!copy || undone.has(copy.callId)) continue;
      if (copy.undoes !== undefined) undone.add(copy.undoes);
      else if (copy.sessionId === sessionId) return copy;
      else anyones ??= copy;
    }
    return anyones;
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

export function bytesOf(side: string | null): Buffer | null {
  return side === null ? null : Buffer.from(side, 'base64');
}

/** Takes an edit back, if the file is still exactly as that edit left it. */
export function undoContent({ target, lines }: OpenFile, copy: UndoCopy): NewContent {
  const left = bytesOf(copy.after);
  if (left === null ? target.kind !== 'missing' : target.kind !== 'file' || !left.equals(lines.bytes)) {
    throw new FileError(
      `${target.shown} has changed since that edit, and undoing it would overwrite the later change. Edit it instead.`,
    );
  }
  return {
    content: bytesOf(copy.before),
    restores: { callId: copy.callId, mode: left ? undefined : copy.mode },
  };
}

function tagOf(address: string): string {
  return createHash('sha256').update(address).digest('hex').slice(0, 24);
}
