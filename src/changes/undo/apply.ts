import { chmodSync, rmSync } from 'node:fs';
import { mendInPlace } from '../../fs/in-place';
import { whenNotInUse } from '../../fs/in-use';
import { messageOf, orNothing } from '../../errors/caught';
import { isRemote } from '../../fs/paths';
import type { ChangeSet, Step } from '../change-set';
import { statsOf } from '../read-path';
import type { ChangeStore } from '../store/change-store';
import { hasSameContent, isSame, packsOf, type Version } from '../version';
import { temporaryFor, type UndoFiles, type UndoStep } from './files';
import { movesIn } from './moves';

type Identity = Pick<ChangeSet, 'callId' | 'sessionId'>;

/**
 * Carries out an undo's steps, all or none. What every file holds, and is to hold, is stored first,
 * so nothing is lost if the host dies on the way. Throws, saying what state the files are in.
 */
export async function applyUndo(
  identity: Identity,
  planned: readonly UndoStep[],
  store: ChangeStore,
  files: UndoFiles,
) {
  const set = await storeFirst(identity, planned, store);
  const done: UndoStep[] = [];
  try {
    await writeAll(planned, files, done);
  } catch (error) {
    const backwards = done.map((step) => ({ ...step, before: step.after, after: step.before }));
    await writeAll(backwards, files, []).catch(() => undefined);
    const touched = new Set(done.map(({ path }) => path));
    // A write over SSH may have happened although it failed.
    const steps = set.steps.filter(({ path }) => touched.has(path) || isRemote(path));
    const isClean = (await settleUndo({ ...set, steps }, store, files)).length === 0;
    const state = isClean
      ? 'No file was changed.'
      : 'Some files may have changed: undo this call to restore them.';
    throw new Error(`The undo failed at ${messageOf(error)}. ${state}`, { cause: error });
  }
  store.save({ ...set, isOpen: undefined });
}

async function storeFirst(identity: Identity, planned: readonly Step[], store: ChangeStore) {
  const kept = async (path: string, version: Version | null): Promise<Version | null> => {
    if (!version?.bytes) return version;
    const { bytes, ...facts } = version;
    return { ...facts, copy: (await store.keep(path, bytes)).copy, blob: undefined };
  };
  try {
    const steps: Step[] = [];
    for (const { path, before, after, undoes } of planned)
      steps.push({
        path,
        before: await kept(path, before),
        after: await kept(path, after),
        at: store.now(),
        undoes,
      });
    const set: ChangeSet = {
      ...identity,
      kind: 'undo',
      isUsers: true,
      startedAt: Date.now(),
      steps,
      irreversible: [],
      isOpen: true,
    };
    await store.saveDurably(set);
    const packs = new Set(steps.flatMap(({ before }) => packsOf(before)));
    if ([...packs].some((pack) => store.folder.sizeOf(pack) === undefined))
      throw new Error('they exceed limits.undoBytes');
    return set;
  } catch (error) {
    orNothing(() => store.delete(identity.callId));
    throw new Error(`No file was changed, since the files could not be copied first: ${messageOf(error)}.`, {
      cause: error,
    });
  }
}

/** Moves come first. Then what goes is removed, from the deepest path up. What comes is then made from the top down. */
async function writeAll(steps: readonly UndoStep[], files: UndoFiles, done: UndoStep[]): Promise<void> {
  const goes = ({ before, after }: Step) => !after || (before?.kind === 'folder' && after.kind !== 'folder');
  const moved = new Set<Step>();
  for (const { from, to } of movesIn(steps)) {
    await files.move(from.path, to.path, from.before).catch((error: unknown) => {
      throw new Error(`${from.path}: ${messageOf(error)}`, { cause: error });
    });
    moved.add(from).add(to);
    done.push(from, to);
  }
  const topDown = steps.filter((step) => !moved.has(step)).sort((a, b) => a.path.length - b.path.length);
  for (const step of [...topDown.filter(goes).reverse(), ...topDown.filter((each) => !goes(each))]) {
    try {
      const write = async () => {
        const now = await files.read(step.path);
        // It may be a folder that a move has made, or another name of a file that has just been written.
        if (!hasSameContent(now, step.before) && !hasSameContent(now, step.after))
          throw new Error('it changed meanwhile');
        await files.write(step, now);
      };
      const isWritableFile = step.before?.kind === 'file' && ((step.before.mode ?? 0) & 0o200) !== 0;
      await (isWritableFile ? whenNotInUse(write) : write());
      done.push(step);
      if (!hasSameContent(await files.read(step.path), step.after))
        throw new Error('it does not hold what was written');
    } catch (error) {
      throw new Error(`${step.path}: ${messageOf(error)}`, { cause: error });
    }
  }
  // Last, since a folder may be read-only.
  for (const { path, after } of topDown.reverse()) {
    const mode = after?.kind === 'folder' ? after.mode : undefined;
    if (mode !== undefined) orNothing(() => chmodSync(path, mode));
  }
}

/** For an undo that was cut short: keeps on record only the steps that may have happened, and returns them. */
export async function settleUndo(set: ChangeSet, store: ChangeStore, files: UndoFiles): Promise<Step[]> {
  for (const { path, before, after } of set.steps) {
    const temporary = temporaryFor(path);
    if (isRemote(path) || !statsOf(temporary)) continue;
    const [old, content] = [before, after].map((version) => version && store.contents.get(version));
    if (old && content) await mendInPlace(path, temporary, old, content).catch(() => undefined);
    orNothing(() => rmSync(temporary, { force: true }));
  }
  const steps: Step[] = [];
  for (const step of set.steps) {
    // An SSH host is not contacted unasked. The next undo finds out for itself how the file stands.
    const now = isRemote(step.path) ? undefined : await files.read(step.path).catch(() => undefined);
    if (now !== undefined && isSame(now, step.before)) continue;
    const hasHappened = now !== undefined && hasSameContent(now, step.after);
    steps.push(hasHappened ? step : { ...step, undoes: undefined });
  }
  if (steps.length > 0) store.save({ ...set, steps, isOpen: undefined });
  else store.delete(set.callId);
  return steps;
}
