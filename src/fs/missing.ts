import { readdirSync, statSync, type Stats } from 'node:fs';
import { orNothing } from '../errors/caught';

// File system calls for paths that may not exist.

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ENOENT';
}

/** Resolves with null if the path does not exist, or leads through a file. */
export function orMissing<Value>(attempt: Promise<Value>): Promise<Value | null> {
  return attempt.catch((error: NodeJS.ErrnoException) => {
    if (isMissing(error) || error.code === 'ENOTDIR') return null;
    throw error;
  });
}

/** Undefined if nothing can be reached at `path`, whatever the reason. */
export function statOrUndefined(path: string): Stats | undefined {
  return orNothing(() => statSync(path, { throwIfNoEntry: false }));
}

export function isFolder(path: string): boolean {
  return statOrUndefined(path)?.isDirectory() ?? false;
}

/** The names in a folder. One that does not exist has none. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
