import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../config/config-edit';
import type { FileDiff } from '../import/plan';
import { parseAgentFile } from '../import/source';
import { editToml } from '../import/toml';
import { valueAt, type KeyPath } from '../../config/jsonc';
import { editJsonc } from '../../config/jsonc-edit';
import { maskedDiff } from '../../config/text-diff';
import { MAX_AGENT_FILE_BYTES, readText } from '../../config/text-file';

/** One change to an agent's file: a value set or removed, or a name put into or taken out of a list. */
export type AgentFileEdit = Change | { path: KeyPath; item: string; present: boolean };

export type PlacedEdit = AgentFileEdit & { file: string };

export interface EditedFile extends FileDiff {
  existed: boolean;
  edits: AgentFileEdit[];
  /** What takes the edits back, even after other changes to the file. */
  inverse: AgentFileEdit[];
}

export function readAgentFile(file: string): string | undefined {
  return readText(file, MAX_AGENT_FILE_BYTES);
}

export function valueIn(file: string, path: KeyPath): unknown {
  return valueAt(parseAgentFile(file, readAgentFile(file) ?? '').value, path);
}

/** The file as it would be after the edits. Nothing is written. Its diff has no tokens. */
export function editFile(
  file: string,
  original: string | undefined,
  edits: readonly AgentFileEdit[],
): EditedFile {
  const before = original ?? '';
  const inverse: AgentFileEdit[] = [];
  let after = before;
  for (const edit of edits) {
    const was = valueAt(parseAgentFile(file, after).value, edit.path);
    const change = 'item' in edit ? listChange(edit.path, was, edit.item, edit.present) : edit;
    if (!change || (change === edit && isDeepStrictEqual(was, change.value))) continue;
    after = (file.endsWith('.toml') ? editToml : editJsonc)(after, change.path, change.value);
    inverse.unshift('item' in edit ? { ...edit, present: !edit.present } : { path: edit.path, value: was });
  }
  const diff = maskedDiff(file, before, after);
  return { file, before, after, diff, existed: original !== undefined, edits: [...edits], inverse };
}

function listChange(path: KeyPath, list: unknown, item: string, present: boolean): Change | undefined {
  const index = Array.isArray(list) ? list.indexOf(item) : -1;
  if (present === (index !== -1)) return undefined;
  return { path: [...path, index], value: present ? item : undefined };
}
