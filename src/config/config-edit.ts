import type { AcceptanceState } from './acceptance';
import { parseJsonc, type KeyPath } from './jsonc';
import { editJsonc } from './jsonc-edit';
import type { Settings } from './schema/config';
import { parseSettings, pathAsWritten } from './settings';
import { MAX_CONFIG_BYTES } from './text-file';

export interface Change {
  path: KeyPath;
  /** Undefined removes the key. */
  value: unknown;
}

/** A config's text after the changes. Throws if it is broken, before or after. */
export function editConfigText(file: string, text: string, changes: readonly Change[]) {
  const written = parseJsonc(file, text).value;
  const edited = changes.reduce(
    (result, { path, value }) => editJsonc(result, pathAsWritten(written, path), value),
    text,
  );
  const { settings, problems } = parseSettings(file, edited);
  if (!settings) throw new Error(`${file} was not changed, as it would be invalid: ${problems[0]?.message}`);
  if (Buffer.byteLength(edited) > MAX_CONFIG_BYTES) {
    throw new Error(`${file} was not changed, as it would pass the limit of ${MAX_CONFIG_BYTES} bytes.`);
  }
  return { text: edited, settings };
}

/** Accepts the user's own change, and nothing else that the file may hold. */
export function acceptChange({ accepted, settled }: AcceptanceState, change: Change): AcceptanceState {
  return { accepted: withChange(accepted, change), settled: withChange(settled, change) };
}

function withChange(settings: Settings, { path, value }: Change): Settings {
  // A list index refers to the file, whose list may have more items than this one. So a new item is
  // appended, and any other change inside a list is not accepted.
  const index = path.findIndex((key) => typeof key === 'number');
  if (index !== -1 && (index < path.length - 1 || value === undefined)) return settings;
  const place = index === -1 ? path : [...path.slice(0, -1), -1];
  return parseSettings('', editJsonc(JSON.stringify(settings), place, value)).settings ?? settings;
}
