import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve, sep } from 'node:path';
import { GlobError, globMatcher, splitGlob } from './glob';

const MAX_MATCH_STEPS = 500_000;
const MAX_CACHED = 10_000;

const cache = new Map<string, ((path: string) => boolean) | undefined>();

const isRemote = (path: string) => path.startsWith('ssh://');
const isInHome = (path: string) => /^~(\/|$)/.test(path);
const slashed = (path: string) => path.replaceAll(sep, '/');

/** The part of `path` under `folder`: empty for the folder itself, undefined if it lies elsewhere. */
function pathBelow(folder: string, path: string): string | undefined {
  const [root, whole] = [slashed(folder).replace(/\/?$/, '/'), slashed(path)];
  return `${whole}/`.startsWith(root) ? whole.slice(root.length) : undefined;
}

export function absolutePath(folder: string, path: string): string {
  if (isRemote(path)) return path;
  return isInHome(path) ? join(homedir(), path.slice(1)) : resolve(folder, path);
}

/** A path as it was given and, if it exists, with its symlinks resolved. */
export function spellingsOf(path: string): string[] {
  return !isRemote(path) && existsSync(path) ? [path, realpathSync(path)] : [path];
}

/**
 * Matches a rule's `path`: a glob that is absolute, an `ssh://` address, or relative to a workspace
 * folder. One that matches a folder matches all that is in it. It reads broadly unless the rule allows.
 */
export function pathMatcher(
  source: string,
  folders: readonly string[],
  { allows = false } = {},
): (path: string) => boolean {
  const pattern = slashed(source).replace(/(?<=.)\/$/, '');
  // As in .gitignore, a bare name that is kept from agents is kept from them at any depth.
  const widened = allows || /\/|^(~|\.\.?)$/.test(pattern) ? pattern : `**/${pattern}`;
  const { base, glob } = splitGlob(widened);
  const rooted = isAbsolute(base) || isRemote(base) || isInHome(base);
  const named = (rooted ? [''] : folders).map((folder) => absolutePath(folder, base));
  // A link in the workspace may be anybody's, so it never takes an allow rule elsewhere.
  const roots = allows && !rooted ? named : named.flatMap(spellingsOf);
  if (!allows && widened.startsWith('**/')) roots.push('/', 'ssh://');

  // An accent can be written in two ways, and on macOS both name the same file.
  const composed = (text: string) => (allows ? text : text.normalize());
  const matches = ruleGlobMatcher(composed(glob), allows);
  return (path) =>
    roots.some((root) => {
      const below = pathBelow(composed(root), composed(path));
      return below !== undefined && (below === '' ? glob === '' || glob === '**' : matches(below));
    });
}

/** What is too large to compile or to match is never allowed, and always denied. */
function ruleGlobMatcher(glob: string, allows: boolean): (path: string) => boolean {
  if (glob === '' || glob === '**') return () => true;
  // Compiled on first use: most rules are for folders that a call does not touch.
  return (path) =>
    glob.length * path.length > MAX_MATCH_STEPS ? !allows : (compiled(glob, allows)?.(path) ?? !allows);
}

function compiled(glob: string, allows: boolean): ((path: string) => boolean) | undefined {
  const key = `${allows} ${glob}`;
  if (!cache.has(key)) {
    if (cache.size >= MAX_CACHED) cache.clear();
    try {
      cache.set(key, globMatcher(glob, { extglob: true, withContents: true, ignoreCase: !allows }));
    } catch (error) {
      if (!(error instanceof GlobError)) throw error;
      cache.set(key, undefined);
    }
  }
  return cache.get(key);
}
