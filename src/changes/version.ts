import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { FileChange } from '../records/events';

/** Where a file's bytes lie in the store. */
export const copySchema = z.object({
  pack: z.string(),
  offset: z.number(),
  length: z.number(),
  /** For a delta: how many deltas lead to it, and the other packs that it needs. */
  depth: z.number().optional(),
  bases: z.array(z.string()).optional(),
});

export const versionSchema = z.object({
  kind: z.enum(['file', 'link', 'folder']),
  /** The permission bits, where they are known. */
  mode: z.number().optional(),
  size: z.number(),
  modifiedAt: z.number().optional(),
  /** Tells a file that was written from one that was replaced by a hard link to another. */
  inode: z.number().optional(),
  /** A hash of a file's bytes, or a link's target. Absent for a file that was not read. */
  id: z.string().optional(),
  copy: copySchema.optional(),
  /** For a file with no copy: the object that git's index said it equals. */
  blob: z.object({ repository: z.string(), oid: z.string() }).optional(),
});

export type Copy = z.infer<typeof copySchema>;

/** What one path held at one time. Null stands for a path that did not exist. */
export interface Version extends z.infer<typeof versionSchema> {
  /** The content itself, in place of `copy`: while an undo is planned, and in an undo copy of release 0.1.0. */
  bytes?: Buffer;
}

export function contentId(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest().subarray(0, 18).toString('base64url');
}

export function hasSameContent(a: Version | null, b: Version | null): boolean {
  if (!a || !b || a.kind !== b.kind) return a === b;
  if (a.kind === 'folder') return true;
  if (a.id !== undefined && b.id !== undefined) return a.id === b.id;
  return a.size === b.size && a.modifiedAt === b.modifiedAt;
}

export function isSame(a: Version | null, b: Version | null): boolean {
  const isSameMode = a?.mode === undefined || b?.mode === undefined || a.mode === b.mode;
  return isSameMode && hasSameContent(a, b);
}

/** Folders are tracked so that an undo can restore them, but they are not listed as changes. */
export function fileOrNull(version: Version | null): Version | null {
  return version?.kind === 'folder' ? null : version;
}

/** Undefined if no file or link differs. */
export function kindOfChange(
  before: Version | null,
  after: Version | null,
): FileChange['change'] | undefined {
  const [from, to] = [fileOrNull(before), fileOrNull(after)];
  if (isSame(from, to)) return undefined;
  return !from ? 'created' : !to ? 'deleted' : 'edited';
}

export function packsOf(version: Pick<Version, 'copy'> | null): string[] {
  return version?.copy ? [version.copy.pack, ...(version.copy.bases ?? [])] : [];
}
