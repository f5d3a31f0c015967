import { statOrUndefined } from '../fs/missing';

/**
 * Tells a file or folder from another that has taken its path. The system may give a deleted one's
 * identity to a new one, but not while a process still has the old one open or works in it.
 */
export function identityOf(path: string): string | undefined {
  const stats = statOrUndefined(path);
  return stats && `${stats.dev}:${stats.ino}`;
}
