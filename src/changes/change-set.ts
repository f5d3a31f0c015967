import * as z from 'zod';
import type { FileChange } from '../records/events';
import { isSame, kindOfChange, versionSchema, type Version } from './version';

/** Why a change may not be its call's work, and whether an undo of the whole call takes it back all the same. */
export const DOUBTS = {
  overlap: { isUndone: true, reason: 'another call ran at the same time' },
  leftover: {
    isUndone: true,
    reason: 'an earlier command had left a process running, which may have done it',
  },
  late: { isUndone: false, reason: 'the files were not compared in time, so it may include another edit' },
  shared: {
    isUndone: false,
    reason: "another agent's call ran at the same time, and either may have done it",
  },
  unseen: {
    isUndone: false,
    reason: 'the command ended while Callkeeper was not running, so this may have come later',
  },
  unreported: {
    isUndone: false,
    reason: 'the agent never said whether the call ran, so something else may have changed it',
  },
  saved: { isUndone: false, reason: 'you saved this file while the call ran' },
  editor: { isUndone: false, reason: 'another editor was working on this file while the call ran' },
  isolated: {
    isUndone: false,
    reason: 'it changed in the middle of a command that does not name it, perhaps in another program',
  },
  unnamed: {
    isUndone: false,
    reason: 'the command does not name this file, so something else probably changed it',
  },
} as const;

export type Doubt = keyof typeof DOUBTS;

const stepSchema = z.object({
  /** An absolute path or an `ssh://` address. */
  path: z.string(),
  before: versionSchema.nullable(),
  after: versionSchema.nullable(),
  /** When it was seen. It orders the steps of different calls. */
  at: z.number(),
  doubt: z.enum(Object.keys(DOUBTS) as Doubt[]).optional(),
  /** The file was moved from, or made from, one that an undo could not put back. */
  isMovedIn: z.boolean().optional(),
  /** Its command can write any file, and names this one nowhere. */
  isInferred: z.boolean().optional(),
  /** For a step of an undo: the calls whose change to this path it took back. */
  undoes: z.array(z.string()).optional(),
});

export const changeSetSchema = z.object({
  callId: z.string(),
  sessionId: z.string(),
  /** `edit` is a file tool's call, which `undo_edit` can take back. */
  kind: z.enum(['call', 'edit', 'undo']),
  /** An undo by the user, and not by an agent's `undo_edit`. */
  isUsers: z.boolean().optional(),
  startedAt: z.number(),
  steps: z.array(stepSchema),
  /** What else the call did, which no undo takes back. */
  irreversible: z.array(z.string()),
  /** Set while a command still runs, or an undo still writes. */
  isOpen: z.boolean().optional(),
});

/** One change to one path. A call has several for a path if someone else changed it in between. */
export interface Step extends z.infer<typeof stepSchema> {
  before: Version | null;
  after: Version | null;
}

/** What one call did to files. */
export interface ChangeSet extends z.infer<typeof changeSetSchema> {
  steps: Step[];
}

export function byPath<Each extends Step>(steps: Iterable<Each>): Map<string, Each[]> {
  const groups = new Map<string, Each[]>();
  for (const step of steps) {
    const group = groups.get(step.path);
    if (group) group.push(step);
    else groups.set(step.path, [step]);
  }
  return groups;
}

/** The doubt that an undo must heed most. */
export function graver(a: Doubt | undefined, b: Doubt | undefined): Doubt | undefined {
  return a && (!b || !DOUBTS[a].isUndone) ? a : b;
}

/** Joins each step with the one that it continues, and drops those that add up to nothing. Oldest first. */
export function joinSteps(steps: readonly Step[]): Step[] {
  return [...byPath(steps).values()].flatMap((ofPath) => {
    const joined: Step[] = [];
    for (const step of ofPath) {
      const last = joined.at(-1);
      // Calls that overlapped may both hold one step.
      if (last?.at === step.at && isSame(last.after, step.after)) continue;
      if (last && isSame(last.after, step.before))
        joined[joined.length - 1] = {
          ...step,
          before: last.before,
          isMovedIn: last.isMovedIn ?? step.isMovedIn,
          doubt: graver(last.doubt, step.doubt),
        };
      else joined.push(step);
    }
    return joined.filter(({ before, after }) => !isSame(before, after));
  });
}

/** The `files` of a record, sorted by path. */
export function filesOf(steps: readonly Step[]): FileChange[] {
  const files = [...byPath(steps)].flatMap(([path, ofPath]): FileChange[] => {
    const kinds = ofPath.flatMap(({ before, after }) => kindOfChange(before, after) ?? []);
    const change = kinds.at(-1) === 'deleted' ? 'deleted' : kinds[0] === 'deleted' ? 'edited' : kinds[0];
    const doubt = ofPath.reduce<Doubt | undefined>((worst, step) => graver(worst, step.doubt), undefined);
    if (!change) return [];
    return [doubt ? { path, change, uncertain: DOUBTS[doubt].reason } : { path, change }];
  });
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}
