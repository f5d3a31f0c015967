import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { isOnForeignShare } from '../../fs/shares';
import type { NativeFileEdit, NativeReplacement } from '../../contracts/native';
import type { EditPreview } from '../../contracts/tool';
import { orMissing } from '../../fs/missing';

/** Undefined unless the text to replace is there, and only once. Agents then differ in what they do. */
function replaced(text: string | undefined, replacement: NativeReplacement): string | undefined {
  if (text === undefined) return undefined;
  if (replacement.old === '') return text === '' ? replacement.new : undefined;
  const ending = text.includes('\r\n') ? '\r\n' : '\n';
  const parts = text.split(replacement.old.replace(/\r?\n/g, ending));
  const isClear = parts.length === 2 || (parts.length > 2 && replacement.all);
  return isClear ? parts.join(replacement.new.replace(/\r?\n/g, ending)) : undefined;
}

/** Empty for a file that is not there, and undefined for one that cannot be shown. */
async function textOf(path: string, maxBytes: number): Promise<string | undefined> {
  if (isOnForeignShare(path)) return undefined;
  const stats = await orMissing(stat(path));
  if (!stats) return '';
  const bytes = stats.isFile() && stats.size <= maxBytes ? await readFile(path) : undefined;
  return bytes && isUtf8(bytes) ? bytes.toString() : undefined;
}

/** The file before and after an agent's own edit, where that can be worked out for sure. */
async function previewOf(
  path: string,
  edit: NativeFileEdit,
  maxBytes: number,
): Promise<EditPreview | undefined> {
  if (!('content' in edit || 'replacements' in edit)) return undefined;
  const before = await textOf(path, maxBytes).catch(() => undefined);
  const after = 'content' in edit ? edit.content : edit.replacements.reduce(replaced, before);
  return before === undefined || after === undefined ? undefined : { path, before, after };
}

/** One for each file, or none at all: reading back a part of an edit would not verify it. */
export async function previewsOf(
  edits: readonly NativeFileEdit[],
  files: readonly { path: string }[],
  maxBytes: number,
): Promise<EditPreview[] | undefined> {
  const previews = new Map<string, EditPreview>();
  let room = maxBytes;
  for (const [at, edit] of edits.entries()) {
    const path = files[at]?.path;
    const preview = path === undefined || previews.has(path) ? undefined : await previewOf(path, edit, room);
    if (!preview) return undefined;
    previews.set(preview.path, preview);
    room -= preview.before.length;
  }
  return [...previews.values()];
}
