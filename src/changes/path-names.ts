import { relative, sep } from 'node:path';
import { isInside } from '../fs/paths';

const MOST_LISTED = 10;

/** Relative to the main workspace folder, with forward slashes. Any other path stays whole. */
export function shortPath(path: string, [main]: readonly string[]): string {
  return main !== undefined && path !== main && isInside(main, path)
    ? relative(main, path).replaceAll(sep, '/')
    : path;
}

export function listPaths(paths: readonly string[], folders: readonly string[]): string {
  const names = paths.slice(0, MOST_LISTED).map((path) => shortPath(path, folders));
  return names.join(', ') + (paths.length > MOST_LISTED ? ` and ${paths.length - MOST_LISTED} more` : '');
}
