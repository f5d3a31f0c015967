import { isOpenedForUser } from './opened-for-user';
import { isSameProcess, startedSince, type Identity, type ProcessRow } from './process-table';

/** What is known of a process that we started, and of its descendants. */
export interface ProcessTree {
  /** The process itself. On POSIX it leads a session of its own. */
  root?: Identity;
  /** Descendants seen earlier. They stay known when they lose their parent. */
  known?: Identity[];
  /** `NAME=value`, or the start of it, which descendants inherit in their environment. */
  mark?: string;
  /** The start of the oldest process that could carry the mark. */
  since: number;
  /** Leaves its descendants alone. */
  rootOnly?: boolean;
}

/**
 * The family's living members. Each is proven by its identity, by the mark, or by descending from or
 * sharing a session with one that is proven. A bare pid proves nothing.
 */
export async function membersOf(tree: ProcessTree, table: readonly ProcessRow[]): Promise<ProcessRow[]> {
  const { root, known = [], mark, since } = tree;
  const isRoot = (row: ProcessRow) => root !== undefined && isSameProcess(row, root);
  if (tree.rootOnly) return table.filter(isRoot);

  const candidates = table.filter((row) => row.pid !== process.pid && startedSince(row, since));
  const details = new Map(
    await Promise.all(candidates.map(async (row) => [row, await row.details()] as const)),
  );
  // A pid is not given out again while a session bears it. Windows keeps a dead parent's pid instead.
  const heir = root && !table.some((row) => row.pid === root.pid && !isRoot(row)) ? root.pid : undefined;
  const proven = candidates.filter(
    (row) =>
      row.session === heir ||
      row.parent === heir ||
      isRoot(row) ||
      known.some((identity) => isSameProcess(row, identity)) ||
      (mark !== undefined && details.get(row)?.includes(mark)),
  );

  const forUser = candidates.filter(
    (row) => !isRoot(row) && isOpenedForUser(row.program, details.get(row) ?? ''),
  );
  const ours = withRelatives(
    proven,
    candidates,
    (row, other) => isChild(other, row) || isInSession(other, row),
  );
  // The editor itself may be among the candidates, and everything of ours descends from it.
  const spared = withRelatives(
    forUser.filter((row) => ours.has(row)),
    candidates,
    (row, other) => isChild(other, row),
  );
  return [...ours].filter((row) => !spared.has(row));

  /** The mark alone does not vouch for a session: a terminal may have been given a copy of the variable. */
  function isInSession(row: ProcessRow, member: ProcessRow): boolean {
    if (row.session !== member.session) return false;
    const leader = table.find(({ pid }) => pid === member.session);
    return leader === undefined ? member.session !== 0 : leader === member;
  }
}

function isChild(row: ProcessRow, parent: ProcessRow): boolean {
  return row.parent === parent.pid && startedSince(row, parent.started);
}

function withRelatives(
  first: readonly ProcessRow[],
  candidates: readonly ProcessRow[],
  related: (member: ProcessRow, other: ProcessRow) => boolean,
): Set<ProcessRow> {
  const found = new Set(first);
  // Iterating a Set visits what is added meanwhile.
  for (const member of found) for (const other of candidates) if (related(member, other)) found.add(other);
  return found;
}
