import type { Step } from '../change-set';
import { contentId, fileOrNull, hasSameContent, type Version } from '../version';
import { merge } from './merge';

/** `conflict` stops the whole undo. `lost` leaves this file as it is. */
export type Reversal =
  { readonly wanted: Version | null } | { readonly conflict: string } | { readonly lost: string };

const NO_COPY = 'no copy of it is kept: it was too large, not yet copied, or the copy has expired';

/** What a path should hold with one step taken back. A file that it returns has its `bytes`. */
export function reverse(
  now: Version | null,
  { before, after }: Step,
  read: (version: Version) => Buffer | undefined,
): Reversal {
  // A mode goes back only if nothing has changed it since.
  const isModeOurs = now?.kind === after?.kind && after?.mode !== undefined && now?.mode === after.mode;
  const mode = (now?.kind === before?.kind && !isModeOurs ? now?.mode : before?.mode) ?? now?.mode;
  if (hasSameContent(before, after) || hasSameContent(now, before))
    return { wanted: now && now.kind === before?.kind ? { ...now, mode } : now };

  if (hasSameContent(fileOrNull(now), fileOrNull(after))) {
    if (before?.kind !== 'file') return { wanted: before };
    const bytes = read(before);
    return bytes ? { wanted: { ...before, mode, bytes } } : { lost: NO_COPY };
  }
  if (!fileOrNull(before) && !fileOrNull(after))
    return before ? { conflict: 'it was a folder, and a file is there now' } : { wanted: now };
  if (!now)
    return before?.kind === 'folder'
      ? { wanted: before }
      : { conflict: 'it has been deleted or moved since' };
  if (!fileOrNull(after)) return { conflict: 'it has been created again since' };
  if (!fileOrNull(before)) return { conflict: 'it has changed since it was created' };
  if (now.kind !== 'file' || before?.kind !== 'file' || after?.kind !== 'file')
    return { conflict: 'it has been replaced since' };

  const [base, theirs] = [read(after), read(before)];
  if (!base || !theirs || !now.bytes) return { lost: NO_COPY };
  const bytes = merge(base, now.bytes, theirs);
  if (!bytes)
    return {
      conflict: base.includes(0)
        ? 'it is binary, and has changed since'
        : 'the same lines have changed since',
    };
  return {
    wanted: { kind: 'file', mode, inode: before.inode, size: bytes.length, id: contentId(bytes), bytes },
  };
}
