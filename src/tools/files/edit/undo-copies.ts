import type { ChangeSet, Step } from '../../../changes/change-set';
import { missingFoldersAbove } from '../../../changes/named-paths';
import type { ChangeStore } from '../../../changes/store/change-store';
import { Undone } from '../../../changes/undo/undone';
import type { Version } from '../../../changes/version';
import { messageOf } from '../../../errors/caught';
import { FileError } from '../file-error';
import type { PlannedChange, OpenFile, NewContent } from './change';

/** One edit's file, before and after. Null where it did not exist. */
export interface UndoCopy {
  callId: string;
  address: string;
  before: Buffer | null;
  after: Buffer | null;
  mode?: number;
}

/** The file tools' view of the change store. An edit is stored before it is written, so it can always be undone. */
export class UndoCopies {
  constructor(private readonly store: ChangeStore) {}

  async save(callId: string, sessionId: string, { target, original, content, restores }: PlannedChange) {
    const { store } = this;
    const path = target.address;
    const keep = async (bytes: Buffer | null, mode: number | undefined) =>
      bytes && { ...(await store.keep(path, bytes, { force: true })), mode };
    const mode = original ? target.mode : restores?.mode;
    const undoes = restores && [restores.callId];
    const steps: Step[] = [
      ...missingFoldersAbove(path).map((folder) => ({
        path: folder,
        before: null,
        after: FOLDER,
        at: store.now(),
      })),
      { path, before: await keep(original, mode), after: await keep(content, mode), at: store.now(), undoes },
    ];
    const kind = restores ? 'undo' : 'edit';
    await store.saveDurably({ callId, sessionId, kind, startedAt: Date.now(), steps, irreversible: [] });
  }

  /** For a write that turns out not to have happened. */
  discard(callId: string): void {
    this.store.delete(callId);
  }

  /** Undefined for any call but a file tool's. */
  ofCall(callId: string): UndoCopy | undefined {
    const set = this.store.ofCall(callId);
    return set && set.kind !== 'call' && !set.isUsers ? this.open(set) : undefined;
  }

  /** The latest edit of a file that has not been undone: the session's own, or else any session's. */
  latest(address: string, sessionId: string): UndoCopy | undefined {
    const undone = new Undone(this.store.undos());
    let chosen: ChangeSet | undefined;
    try {
      for (const set of this.store.editsOf(address)) {
        if (undone.by(set.callId, address)) continue;
        if (set.sessionId === sessionId || !chosen) chosen = set;
        if (set.sessionId === sessionId) break;
      }
    } catch (error) {
      throw new FileError(`${messageOf(error)} Edit the file instead.`);
    }
    return chosen && this.open(chosen);
  }

  private open({ callId, steps }: ChangeSet): UndoCopy | undefined {
    const step = steps.at(-1);
    const bytesOf = (version: Version | null) => {
      const bytes = version && this.store.contents.get(version);
      if (bytes !== undefined) return bytes;
      throw new FileError(
        'The undo copy of that edit has expired, or cannot be read. Edit the file instead.',
      );
    };
    return (
      step && {
        callId,
        address: step.path,
        before: bytesOf(step.before),
        after: bytesOf(step.after),
        mode: step.before?.mode,
      }
    );
  }
}

const FOLDER: Version = { kind: 'folder', size: 0 };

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
