import { join } from 'node:path';
import * as z from 'zod';
import { orNothing } from '../../errors/caught';
import { SealedFileStore } from '../../secrets/sealed-file-store';
import { WORKSPACE_STORES } from '../../state/stores';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { sha256 } from '../../text/sha256';

const MOST_KEPT = 10;

/** What each session has yet to be told of undos. It is stored, since the next call may come to another host. */
export class UndoNotices {
  private readonly store: SealedFileStore<string[]>;
  private waiting: Set<string> | undefined;

  constructor({ state, home }: WorkspacePaths) {
    this.store = new SealedFileStore(join(state, WORKSPACE_STORES.undoNotices), z.array(z.string()), home);
  }

  add(sessionId: string, text: string): void {
    const key = sha256(sessionId);
    const texts = [...(this.store.getIfReadable(key) ?? []), text].slice(-MOST_KEPT);
    orNothing(() => this.store.set(key, texts, { fsync: false }));
    this.waiting?.add(key);
  }

  takeNotice(sessionId: string): string | undefined {
    this.waiting ??= new Set(orNothing(() => this.store.keys()));
    if (this.waiting.size === 0 || !this.waiting.delete(sha256(sessionId))) return undefined;
    const texts = this.store.getIfReadable(sha256(sessionId));
    orNothing(() => this.store.delete(sha256(sessionId)));
    return texts?.map((text) => `[Callkeeper: ${text}]`).join('\n');
  }
}
