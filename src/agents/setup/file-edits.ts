import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../config/config-edit';
import { parseAgentFile } from '../agent-file';
import type { SettingsDiff } from '../import/plan';
import { editToml } from '../import/toml';
import { valueAt } from '../../config/jsonc';
import { editJsonc } from '../../config/jsonc-edit';
import { maskedDiff } from '../../config/text-diff';
import type { AgentFileEdit, WholeFileEdit } from './edit';
import { hookChanges } from './hook-lists';

/** An edit that can be reversed by itself, even after other changes to the file. */
export type PartialEdit = Exclude<AgentFileEdit, WholeFileEdit>;

export interface EditedFile extends SettingsDiff {
  existed: boolean;
  removed: boolean;
  edits: AgentFileEdit[];
  /** What takes the edits back. A whole file of ours has none: once someone has changed it, it stays. */
  inverse: PartialEdit[];
}

/** The file as it would be after the edits. Nothing is written. Its diff has no tokens. */
export function editFile(
  file: string,
  original: string | undefined,
  edits: readonly AgentFileEdit[],
): EditedFile {
  const before = original ?? '';
  const inverse: PartialEdit[] = [];
  const editText = file.endsWith('.toml') ? editToml : editJsonc;
  let after = before;
  let removed = false;
  for (const edit of edits) {
    if ('text' in edit) {
      [after, removed] = [edit.text ?? '', edit.text === undefined];
      continue;
    }
    const { changes, undo } = resolve(file, parseAgentFile(file, after).value, edit);
    for (const { path, value } of changes) after = editText(after, path, value);
    if (changes.length > 0 && !('stays' in edit)) inverse.unshift(undo);
  }
  const diff = maskedDiff(file, before, after);
  return { file, before, after, diff, existed: original !== undefined, removed, edits: [...edits], inverse };
}

function resolve(file: string, root: unknown, edit: PartialEdit): { changes: Change[]; undo: PartialEdit } {
  if ('hooks' in edit) {
    const { changes, previous } = hookChanges(file, root, edit);
    return { changes, undo: { ...edit, hooks: previous } };
  }
  const { path } = edit;
  const was = valueAt(root, path);
  if (!('item' in edit)) {
    return { changes: isDeepStrictEqual(was, edit.value) ? [] : [edit], undo: { path, value: was } };
  }
  const { item, present } = edit;
  const index = Array.isArray(was) ? was.indexOf(item) : -1;
  const change = { path: [...path, index], value: present ? item : undefined };
  return { changes: present === (index !== -1) ? [] : [change], undo: { path, item, present: !present } };
}
