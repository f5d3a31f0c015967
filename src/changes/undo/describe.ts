import { visibleText } from '../../text/visible-text';
import { listPaths, shortPath } from '../path-names';
import type { Selection } from '../review';
import { fileOrNull } from '../version';
import type { Obstacle, UndoPlan } from './plan';

const VERBS = { created: 'restore', edited: 'revert', deleted: 'delete' };

export function describeSelection(selection: Selection, folders: readonly string[]): string {
  const whole = 'call' in selection ? `call ${selection.call}` : `session ${selection.session}`;
  return selection.file === undefined
    ? whole
    : `the change of ${whole} to ${shortPath(selection.file, folders)}`;
}

/** The first few files that an undo changes or, if there are none, its folders. */
export function filesOfPlan({ diffs, steps }: UndoPlan, folders: readonly string[]): string {
  return listPaths(
    (diffs.length > 0 ? diffs : steps).map(({ path }) => path),
    folders,
  );
}

interface DescribeOptions {
  /** From `gapsIn`. */
  readonly gaps?: readonly string[];
  /** What to call the selection. */
  readonly what?: string;
  /** For each list. */
  readonly mostRows?: number;
}

/** What an undo would do, or what stops it, and what it leaves. */
export function describePlan(
  plan: UndoPlan,
  folders: readonly string[],
  { gaps = [], what = describeSelection(plan.selection, folders), mostRows = Infinity }: DescribeOptions = {},
): string[] {
  const name = (path: string) => shortPath(path, folders);
  const section = (title: string, rows: string[]) => {
    const more = rows.length > mostRows ? [`and ${rows.length - mostRows} more`] : [];
    return rows.length > 0 ? [title, ...[...rows.slice(0, mostRows), ...more].map((row) => `  ${row}`)] : [];
  };
  const obstacles = (list: Obstacle[]) => list.map(({ path, reason }) => `${name(path)}: ${reason}.`);
  const files = plan.diffs.map(
    ({ path, change, uncertain }) =>
      `${VERBS[change]} ${name(path)}${uncertain ? ` (uncertain: ${uncertain})` : ''}`,
  );
  const folderSteps = plan.steps
    .filter(({ before, after }) => !fileOrNull(before) && !fileOrNull(after))
    .map(({ path, after }) => `${after ? 'restore' : 'delete'} ${name(path)}/`);
  const inferred =
    `Only seen to change while a command ran: ${listPaths(plan.inferred, folders)}. ` +
    'What another program saved there meanwhile is undone too.';
  const split = `Hard links outside the workspace or in node_modules keep what they hold now: ${listPaths(plan.split, folders)}.`;
  const lines =
    plan.conflicts.length > 0
      ? section(`Undoing ${what} has conflicts, so no file is changed:`, obstacles(plan.conflicts))
      : [
          ...section(`Undoing ${what} will:`, [...files, ...folderSteps]),
          ...(plan.inferred.length > 0 ? [inferred] : []),
          ...section('An undo cannot take back:', [
            ...obstacles(plan.skipped),
            ...(plan.split.length > 0 ? [split] : []),
            ...plan.irreversible,
            ...gaps,
          ]),
        ];
  return lines.map((line) => visibleText(line));
}
