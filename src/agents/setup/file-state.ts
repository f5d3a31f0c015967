// What an undo restores besides a file's text.
import { chmodSync, existsSync, readdirSync, rmdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

const OWNER_ONLY = 0o600;

export function modeOf(file: string): number | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats && stats.mode & 0o777;
}

/** Setup makes a file with a token owner-only. Any other mode is the user's later choice, and stays. */
export function restoreMode(file: string, mode: number | undefined): void {
  if (mode !== undefined && modeOf(file) === OWNER_ONLY) chmodSync(file, mode);
}

/** The folders above a file that writing it will make, or that another setup made. Deepest first. */
export function foldersMadeFor(file: string, madeEarlier: readonly string[]): string[] {
  const folder = dirname(file);
  if (folder === file || (existsSync(folder) && !madeEarlier.includes(folder))) return [];
  return [folder, ...foldersMadeFor(folder, madeEarlier)];
}

export function removeIfEmpty(folders: readonly string[]): void {
  for (const folder of [...new Set(folders)].sort((a, b) => b.length - a.length)) {
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
}
