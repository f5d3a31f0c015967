import * as z from 'zod';
import type { FileChange } from '../records/events';
import type { CallRecord } from '../records/record';
import { DOUBTS, joinSteps, type ChangeSet } from './change-set';
import type { ChangeStore } from './store/change-store';
import { fileOrNull, kindOfChange, type Version } from './version';

/** One call or one session, and optionally just one of its files, by its path as a record has it. */
export type Selection = ({ readonly call: string } | { readonly session: string }) & {
  readonly file?: string;
  /** For an undo: it also takes back the changes that may be somebody else's. */
  readonly uncertain?: boolean;
};

const extent = { file: z.string().optional(), uncertain: z.boolean().optional() };
export const selectionSchema = z.union([
  z.object({ call: z.string(), ...extent }),
  z.object({ session: z.string(), ...extent }),
]);

/** One side of a diff. */
export interface Side extends Pick<Version, 'kind' | 'mode' | 'size'> {
  /** A file's bytes, or a link's target. Undefined if the file was too large to copy, or its copy has expired. */
  read(): Buffer | undefined;
}

export interface FileDiff extends FileChange {
  /** Null where there was no file. */
  readonly before: Side | null;
  readonly after: Side | null;
}

export function setsOf(store: ChangeStore, selection: Selection): ChangeSet[] {
  if ('session' in selection) return store.ofSession(selection.session);
  const set = store.ofCall(selection.call);
  return set ? [set] : [];
}

/** Undefined if no file differs. `read` gives a file's bytes. */
export function fileDiff(
  path: string,
  versions: { before: Version | null; after: Version | null; doubt?: keyof typeof DOUBTS },
  read: (version: Version) => Buffer | undefined,
): FileDiff | undefined {
  const { before, after, doubt } = versions;
  const sideOf = (version: Version | null): Side | null =>
    version && {
      kind: version.kind,
      mode: version.mode,
      size: version.size,
      read: () => (version.kind === 'link' ? Buffer.from(version.id ?? '') : read(version)),
    };
  const change = kindOfChange(before, after);
  const uncertain = doubt && DOUBTS[doubt].reason;
  return (
    change && {
      path,
      change,
      uncertain,
      before: sideOf(fileOrNull(before)),
      after: sideOf(fileOrNull(after)),
    }
  );
}

/**
 * What a call or a session changed, sorted by path. A session's edits of a file are one diff, unless someone else
 * changed the file in between: their change is in none of its diffs.
 */
export function diffsOf(store: ChangeStore, selection: Selection): FileDiff[] {
  const steps = setsOf(store, selection)
    .flatMap((set) => set.steps)
    .filter(({ path }) => selection.file === undefined || path === selection.file)
    .sort((a, b) => a.at - b.at);
  return joinSteps(steps)
    .flatMap((step) => fileDiff(step.path, step, (version) => store.contents.get(version)) ?? [])
    .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
}

/** The note of a record that lists only some of its files. It is no gap, since a diff and an undo have them all. */
export const cutListNote = (count: number, listed: number) =>
  `It changed ${count} files, of which its record lists ${listed}.`;
const CUT_LIST = /^It changed \d+ files, of which its record lists \d+\.$/;

type Recorded = Pick<CallRecord, 'call_id' | 'files' | 'files_note'>;

/** What a diff or an undo of these calls lacks: changes that were not tracked, or are no longer kept. */
export function gapsIn(store: ChangeStore, records: readonly Recorded[]): string[] {
  const kept = store.callIds();
  const calls = new Map<string, string[]>();
  for (const { call_id, files, files_note } of records) {
    const expired = 'Its changes are no longer kept (limits.undoDays, limits.undoBytes).';
    const note = CUT_LIST.test(files_note ?? '') ? undefined : files_note;
    const gap = note ?? (files?.length && !kept.has(call_id) ? expired : undefined);
    if (gap) calls.set(gap, [...(calls.get(gap) ?? []), call_id]);
  }
  return [...calls].map(
    ([gap, [first, ...others]]) =>
      `Call ${first}${others.length > 0 ? ` and ${others.length} more` : ''}: ${gap}`,
  );
}
