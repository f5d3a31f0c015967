import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, orNothing } from '../../errors/caught';
import { isRemote } from '../../fs/paths';
import { digestOf } from '../../json/digest';
import { byPath, DOUBTS, graver, joinSteps, type ChangeSet, type Doubt, type Step } from '../change-set';
import { fileDiff, setsOf, type FileDiff, type Selection } from '../review';
import type { ChangeStore } from '../store/change-store';
import { hasSameContent, isSame, kindOfChange, type Version } from '../version';
import { canMove, obstacleAbove, type UndoFiles, type UndoStep } from './files';
import { planLinks, shareAmongLinks } from './hard-links';
import { movesIn } from './moves';
import { respeltPaths } from './respelt';
import { reverse, type Reversal } from './reverse';
import { Undone } from './undone';

export interface Obstacle {
  readonly path: string;
  /** Completes "PATH: …". */
  readonly reason: string;
}

/** What an undo would do. Making one changes nothing. */
export interface UndoPlan {
  readonly selection: Selection;
  /** From what each path holds now, to what it will hold. Files come with their `bytes`. */
  readonly steps: UndoStep[];
  /** The same for showing, without folders. */
  readonly diffs: FileDiff[];
  /** If there is one, nothing can be undone. */
  readonly conflicts: Obstacle[];
  /** Files that are left as they are, while the rest is undone. */
  readonly skipped: Obstacle[];
  /** Whether `selection.uncertain` would take back some of those. */
  readonly skipsUncertain: boolean;
  /** Of `steps`, the files that were only seen to change while a command ran. */
  readonly inferred: string[];
  /** Of `steps`, the files with hard links elsewhere, which stay as they are. */
  readonly split: string[];
  /** Whole sentences on what else stays, such as a push. */
  readonly irreversible: string[];
  /** Whether the store has changes to files by the selection, undone or not. */
  readonly hasChanges: boolean;
  /** Stands for the steps. An undo runs only if a fresh plan has the digest that the user was shown. */
  readonly digest: string;
}

export interface PlanParts {
  readonly store: ChangeStore;
  readonly files: UndoFiles;
  readonly folders: readonly string[];
  readonly isUnsaved: (path: string) => boolean;
}

type CallStep = Step & { readonly callId: string };

export async function planUndo(selection: Selection, parts: PlanParts): Promise<UndoPlan> {
  const { store } = parts;
  const all = setsOf(store, selection);
  if ('call' in selection && all[0]?.isOpen)
    throw new Error('That call is still running. Stop it, or wait for its end.');
  const sets = all.filter(({ isOpen }) => !isOpen);
  const steps: Step[] = [];
  const conflicts: Obstacle[] = [];
  const skipped: Obstacle[] = [];
  const standing = byPath(standingSteps(sets, new Undone(store.undos()), selection.file));
  const respelt = respeltPaths([...standing.keys()].filter((path) => !isRemote(path)));
  // Naming the file overrides the doubt.
  const isLeft = ({ doubt, isMovedIn }: Step) =>
    (isMovedIn ?? (doubt && !DOUBTS[doubt].isUndone && !selection.uncertain)) && selection.file === undefined;
  let skipsUncertain = false;
  shareAmongLinks(standing);
  for (const step of movesBack(
    [...standing.values()].filter((ofPath) => !ofPath.some(isLeft)),
    parts,
  )) {
    steps.push(step);
    standing.delete(step.path);
  }
  for (const [path, ofPath] of standing) {
    await nextTurn();
    const left = ofPath.find((step) => isLeft(step) && kindOfChange(step.before, step.after));
    if (left) skipped.push({ path, reason: whyLeft(left) });
    if (left && !left.isMovedIn) skipsUncertain = true;
    const planned = await planPath(
      path,
      ofPath.filter((step) => !isLeft(step)),
      parts,
      respelt.has(path),
    );
    if (!planned) continue;
    if ('conflict' in planned) conflicts.push({ path, reason: planned.conflict });
    else if ('lost' in planned) skipped.push({ path, reason: planned.lost });
    else steps.push(planned);
  }
  const feasible = checkFolders(steps, conflicts).sort((a, b) => (a.path < b.path ? -1 : 1));
  const running = all
    .filter(({ isOpen }) => isOpen)
    .map(({ callId }) => `The changes of call ${callId}, which is still running.`);
  const gist = (version: Version | null) =>
    version && [version.kind, version.id ?? null, version.mode ?? null];
  return {
    selection,
    ...(await planLinks(feasible, parts.folders)),
    diffs: feasible.flatMap((step) => fileDiff(step.path, step, ({ bytes }) => bytes) ?? []),
    conflicts,
    skipped,
    skipsUncertain,
    inferred: feasible.flatMap(({ path, isInferred }) => (isInferred ? path : [])),
    irreversible:
      selection.file === undefined ? [...new Set(sets.flatMap((set) => set.irreversible)), ...running] : [],
    hasChanges: sets.some((set) => set.steps.some(({ path }) => (selection.file ?? path) === path)),
    digest: digestOf(
      JSON.stringify(feasible.map(({ path, before, after }) => [path, gist(before), gist(after)])),
    ),
  };
}

function whyLeft({ doubt, isMovedIn }: Step): string {
  return doubt && !isMovedIn
    ? `it is uncertain whose change this is: ${DOUBTS[doubt].reason}. To take it back, undo this file alone, or include uncertain files`
    : 'it came from a file that cannot be restored, and may be the only copy. To discard it, undo this file alone';
}

/** The steps that have not been taken back, oldest first. An edit and its `undo_edit` cancel out. */
function standingSteps(sets: readonly ChangeSet[], undone: Undone, file: string | undefined): CallStep[] {
  const own = new Set(sets.map(({ callId }) => callId));
  return sets
    .flatMap(({ callId, steps }) => steps.map((step) => ({ ...step, callId })))
    .filter(
      ({ path, callId, undoes }) =>
        (file ?? path) === path && !undone.by(callId, path) && !undoes?.some((id) => own.has(id)),
    )
    .sort((a, b) => a.at - b.at);
}

/** The steps that take files without a copy back to where they were. It is given each path's steps. */
function movesBack(paths: readonly CallStep[][], { isUnsaved }: PlanParts): Step[] {
  const reversed = paths.flatMap((ofPath): Step[] => {
    const [only, ...others] = joinSteps(ofPath);
    const undoes = [...new Set(ofPath.map(({ callId }) => callId))];
    return only && others.length === 0 ? [{ ...only, before: only.after, after: only.before, undoes }] : [];
  });
  return movesIn(reversed).flatMap(({ from, to }) =>
    canMove(from.path, to.path, from.before) && !isUnsaved(from.path) ? [from, to] : [],
  );
}

async function planPath(
  path: string,
  steps: readonly CallStep[],
  { store, files, isUnsaved }: PlanParts,
  isRespelt: boolean,
): Promise<Step | Exclude<Reversal, { wanted: unknown }> | undefined> {
  const joined = joinSteps(steps);
  if (joined.length === 0) return undefined;
  let now: Version | null;
  try {
    now = isRespelt ? null : await files.read(path);
  } catch (error) {
    return { conflict: messageOf(error) };
  }
  let wanted = now;
  for (const step of joined.reverse()) {
    const reversal = reverse(wanted, step, (version) => store.contents.get(version));
    if (!('wanted' in reversal)) return reversal;
    ({ wanted } = reversal);
  }
  if (isSame(now, wanted)) return undefined;
  if (isUnsaved(path)) return { conflict: 'it has unsaved changes in the editor. Save or revert it first' };
  // A file that was never copied may be one that the call moved here, and that cannot be put back.
  const isUncopied = joined.some(({ after }) => after?.kind === 'file' && !after.copy && !after.bytes);
  if (now?.kind === 'file' && (!now.bytes || (isUncopied && !wanted)) && !hasSameContent(now, wanted))
    return { lost: 'it is too large to copy, or unreadable, so it is left in place' };
  const doubt = joined.reduce<Doubt | undefined>((worst, step) => graver(worst, step.doubt), undefined);
  return {
    path,
    before: now,
    after: wanted,
    at: 0,
    doubt,
    isInferred: steps.some(({ isInferred }) => isInferred),
    undoes: [...new Set(steps.map(({ callId }) => callId))],
  };
}

/** A folder goes only if it ends up empty, and nothing is written below a file or a link. */
function checkFolders(steps: readonly Step[], conflicts: Obstacle[]): Step[] {
  const planned = new Map(steps.map((step) => [step.path, step]));
  const filled = new Set<string>();
  for (const { path, after } of steps)
    for (let folder = dirname(path); after && !filled.has(folder); folder = dirname(folder))
      filled.add(folder);

  for (const { path, before, after } of steps.toSorted((a, b) => b.path.length - a.path.length)) {
    const obstacle = after && obstacleAbove(path);
    const replacement = obstacle ? planned.get(obstacle)?.after : null;
    if (replacement === undefined || (replacement && replacement.kind !== 'folder'))
      conflicts.push({ path, reason: `${obstacle} is no longer a folder` });
    if (before?.kind !== 'folder' || after?.kind === 'folder') continue;
    const goes = (name: string) => planned.get(join(path, name))?.after === null;
    if (!filled.has(path) && orNothing(() => readdirSync(path))?.every(goes)) continue;
    if (after) conflicts.push({ path, reason: 'it is now a folder that holds other files' });
    planned.delete(path);
  }
  return [...planned.values()];
}
