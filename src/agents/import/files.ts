import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { realPath as realPathOfExisting } from '../../fs/real-path';
import { parseJsonc, valueAt, type KeyPath, type Table } from '../../config/jsonc';
import { MAX_AGENT_FILE_BYTES, readText } from '../../config/text-file';

/** What one of an agent's JSON files holds. A missing file is empty. Throws `BrokenFile`. */
export function valuesIn(file: string): Table {
  return parseJsonc(file, readText(file, MAX_AGENT_FILE_BYTES) ?? '').value;
}

export function namesListedIn(file: string, ...lists: KeyPath[]): string[] {
  const value = valuesIn(file);
  return lists.flatMap((path) => valueAt(value, path)).filter((name) => typeof name === 'string');
}

/** Also for a path whose last parts do not exist yet. */
export function realPath(path: string): string {
  if (existsSync(path)) return realPathOfExisting(path);
  return dirname(path) === path ? path : resolve(realPath(dirname(path)), basename(path));
}
