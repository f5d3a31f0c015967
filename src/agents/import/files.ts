import { parseJsonc, valueAt, type KeyPath, type Table } from '../../config/jsonc';
import { readAgentFile } from '../agent-file';

/** What one of an agent's JSON files holds. A missing file is empty. Throws `BrokenFile`. */
export function valuesIn(file: string): Table {
  return parseJsonc(file, readAgentFile(file) ?? '').value;
}

export function namesListedIn(file: string, ...lists: KeyPath[]): string[] {
  const value = valuesIn(file);
  return lists.flatMap((path) => valueAt(value, path)).filter((name) => typeof name === 'string');
}
