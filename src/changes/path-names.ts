import { basename, dirname, join, relative, sep } from 'node:path';
import { orNothing } from '../errors/caught';
import { isInside, isRemote, isSamePath } from '../fs/paths';
import { realPath } from '../fs/real-path';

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

/** Where names ignore case, a user may give a recorded path in another. */
export function spellingAmong(recorded: readonly string[], path: string): string {
  if (isRemote(path) || recorded.includes(path)) return path;
  return recorded.find((each) => isSamePath(each, path)) ?? path;
}

/** An absolute path as a record spells it: a link's own, not its target's. The file and its folders may be gone. */
export function recordedPath(path: string): string {
  const folder = dirname(path);
  return folder === path
    ? path
    : join(orNothing(() => realPath(folder)) ?? recordedPath(folder), basename(path));
}
