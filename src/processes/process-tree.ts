import { basename } from 'node:path';
import { isOpenedForUser } from './opened-for-user';
import { isSameProcess, startedSince, type Identity, type ProcessRow } from './process-table';
import { membersOfJobs } from './windows/job-objects';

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
  /** If given, any other pane of tmux or the like is the user's. It is left alone, and so is its server. */
  ownPanes?: Identity[];
}

/**
 * Set for every command, where it means that there is no terminal window. tmux copies this variable, or its
 * absence, from each client that creates or attaches a session (`update-environment` in tmux(1)), and the
 * session's new panes inherit it. So a pane that lacks it was opened by someone else.
 */
export const COMMAND_WINDOW = { WINDOWID: '00' };

export const TMUX = /\btmux(?:[\s:]|$)/i;
const MULTIPLEXER = /\b(?:tmux|screen|zellij)(?:[\s:]|$)/i;

export function isPane(row: ProcessRow, table: readonly ProcessRow[], program = MULTIPLEXER): boolean {
  return table.some((server) => isChild(row, server) && program.test(basename(server.program)));
}

/** Once the root is gone its pid is free for reuse, so only the members that were seen vouch for others. */
export function narrowedTo(tree: ProcessTree, members: ProcessRow[]): ProcessTree & { known: Identity[] } {
  const known = members.map(({ pid, started }) => ({ pid, started }));
  return { ...tree, known, root: known.some(({ pid }) => pid === tree.root?.pid) ? tree.root : undefined };
}

/**
 * The tree's living members. Each is proven by its identity, the mark or its job object, or by descending from or
 * sharing a session with one that is proven. A bare pid proves nothing.
 */
export async function membersOf(tree: ProcessTree, table: readonly ProcessRow[]): Promise<ProcessRow[]> {
  const { root, known = [], mark, since, ownPanes } = tree;
  const isRoot = (row: ProcessRow) => root !== undefined && isSameProcess(row, root);
  if (tree.rootOnly) return table.filter(isRoot);

  const inJob = mark === undefined ? undefined : membersOfJobs(mark);
  const candidates = table.filter((row) =>
    inJob ? inJob.has(row.pid) : row.pid !== process.pid && startedSince(row, since),
  );
  const details = new Map(
    await Promise.all(candidates.map(async (row) => [row, await row.details()] as const)),
  );
  // A pid is not given out again while a session bears it.
  const heir = root && !table.some((row) => row.pid === root.pid && !isRoot(row)) ? root.pid : undefined;
  const proven = candidates.filter(
    (row) =>
      inJob !== undefined ||
      row.session === heir ||
      isRoot(row) ||
      known.some((identity) => isSameProcess(row, identity)) ||
      (mark !== undefined && details.get(row)?.includes(mark)),
  );

  const forUser = candidates.filter(
    (row) => !isRoot(row) && isOpenedForUser(row.program, details.get(row) ?? ''),
  );
  const isBelow = (row: ProcessRow, other: ProcessRow) => isChild(other, row) || isInSession(other, row);
  const ours = withRelatives(proven, candidates, isBelow);
  // The editor itself may be among the candidates, and everything of ours descends from it.
  const spared = withRelatives(
    forUser.filter((row) => ours.has(row)),
    candidates,
    (row, other) => isChild(other, row),
  );
  // A pane inherits the mark from its server, whoever opened it.
  const panes = [...ours].filter((row) => isPane(row, candidates));
  const usersPanes = panes.filter(
    (pane) => ownPanes?.every((own) => !isSameProcess(pane, own)) || wasOpenedByOther(pane),
  );
  const inUsersPanes = withRelatives(usersPanes, candidates, isBelow);
  return [...ours].filter(
    (row) => !spared.has(row) && !inUsersPanes.has(row) && !usersPanes.some((pane) => isChild(pane, row)),
  );

  /** Needs no `ownPanes`, so it also holds while the command runs. */
  function wasOpenedByOther(pane: ProcessRow): boolean {
    const server = candidates.find((row) => isChild(pane, row));
    const has = (row: ProcessRow, text = `WINDOWID=${COMMAND_WINDOW.WINDOWID}`) =>
      details.get(row)?.includes(text);
    if (!server || !has(server)) return false;
    if (isPane(pane, [server], TMUX)) return !has(pane) && has(pane, mark) === true;
    // screen and zellij leave no such trace. Of the panes that are first seen, only the oldest is surely ours.
    if (ownPanes) return false;
    if (tree.known) return !known.some((identity) => isSameProcess(pane, identity));
    return panes.some((other) => isChild(other, server) && other.started < pane.started);
  }

  /** The mark alone does not vouch for a session: a terminal may have been given a copy of the variable. */
  function isInSession(row: ProcessRow, member: ProcessRow): boolean {
    if (row.session !== member.session) return false;
    const leader = table.find(({ pid }) => pid === member.session);
    return leader === undefined ? member.session !== 0 : leader === member;
  }
}

/**
 * The daemons that began during the tree's life, and can be proven neither its own nor another's, as after
 * `ssh -f` on macOS. They are never signalled. The kernel offers no proof there: the original parent's unique id
 * names a process that has gone, only launchd makes coalitions, and a responsible process of our own would lose
 * the editor's access to the user's folders.
 */
export async function possibleMembersOf(
  tree: ProcessTree,
  table: readonly ProcessRow[],
): Promise<ProcessRow[]> {
  // One in the group of a process that lives belongs to that process.
  const hasLeader = (row: ProcessRow) => table.some((other) => other !== row && other.pid === row.session);
  const recent = tree.rootOnly ? [] : table.filter((row) => startedSince(row, tree.since) && !hasLeader(row));
  const isUntraceable = await Promise.all(recent.map(async (row) => row.isUntraceable?.()));
  return recent.filter((_row, index) => isUntraceable[index]);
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
