import { readdirSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import type { PathUse } from './assessment';

export const MAX_WALKED_ENTRIES = 50_000;
const MAX_WALK_MS = 500;

export interface FilesReached {
  /** Absolute, below the use's `realPath`, and the shallowest first. */
  readonly files: readonly string[];
  /** False if the walk stopped at its limits. */
  readonly complete: boolean;
}

/** The files that a recursive use reaches below its folder, so that a path rule can be tried on each. */
export function filesReached({ realPath, recursive }: PathUse): FilesReached {
  const files: string[] = [];
  const folders = recursive ? [realPath] : [];
  const deadline = performance.now() + MAX_WALK_MS;
  for (const folder of folders) {
    if (files.length + folders.length > MAX_WALKED_ENTRIES || performance.now() > deadline) {
      return { files, complete: false };
    }
    for (const entry of entriesOf(folder)) {
      if (recursive === 'visible' && entry.name.startsWith('.')) continue;
      (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
    }
  }
  return { files, complete: true };
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // The command cannot list it either.
    return [];
  }
}
