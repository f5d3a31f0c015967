import { type Stats, statSync } from 'node:fs';
import { orNothing } from '../errors/caught';

/** Undefined if nothing can be reached at `path`, whatever the reason. */
export function statOrUndefined(path: string): Stats | undefined {
  return orNothing(() => statSync(path, { throwIfNoEntry: false }));
}

/**
 * Tells a file or folder from another that has taken its path. The system may give a deleted one's
 * identity to a new one, but not while a process still has the old one open or works in it.
 */
export function identityOf(path: string): string | undefined {
  const stats = statOrUndefined(path);
  return stats && `${stats.dev}:${stats.ino}`;
}
