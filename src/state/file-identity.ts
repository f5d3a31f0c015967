import { type Stats, statSync } from 'node:fs';

/** Undefined if nothing can be reached at `path`, whatever the reason. */
export function statOrUndefined(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * Tells a file or folder from another that has taken its path. The system may give a deleted one's
 * identity to a new one, but not while a process still has the old one open or works in it.
 */
export function identityOf(path: string): string | undefined {
  const stats = statOrUndefined(path);
  return stats && `${stats.dev}:${stats.ino}`;
}
