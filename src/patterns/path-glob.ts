import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { oncePerTick } from '../async/once-per-tick';
import { orNothing } from '../errors/caught';
import {
  fromPosixSpelling,
  ignoresCase,
  pathBelow,
  pathKey,
  pathSyntax,
  usualSpelling,
  type Platform,
  isRemote,
} from '../fs/paths';
import { realPath } from '../fs/real-path';
import { withoutFolderVariable } from './folder-variables';
import { GlobError, globMatcher, splitGlob } from './glob';

const MAX_MATCH_STEPS = 500_000;
const MAX_CACHED = 10_000;

const cache = new Map<string, ((path: string) => boolean) | undefined>();

const isInHome = (path: string) => /^~(\/|$)/.test(path);

export function absolutePath(folder: string, path: string, platform: Platform = process.platform): string {
  if (isRemote(path)) return path;
  const syntax = pathSyntax(platform);
  const isHome = isInHome(platform === 'win32' ? path.replaceAll('\\', '/') : path);
  const whole = isHome
    ? syntax.join(homedir(), path.slice(1))
    : syntax.resolve(folder, fromPosixSpelling(path, platform));
  return usualSpelling(whole, platform);
}

/** A path as it was given and, if it exists, with its symlinks resolved and its mapped drive as a share. */
function spellingsOf(path: string): string[] {
  if (isRemote(path) || !existsSync(path)) return [path];
  return [...new Set([path, realPath(path), orNothing(() => realpathSync.native(path)) ?? path])];
}

/**
 * Matches a rule's `path`: a glob that is absolute, an `ssh://` address, or relative to a workspace
 * folder. One that matches a folder matches all that is in it. It reads broadly unless the rule allows.
 */
export function pathMatcher(
  source: string,
  folders: readonly string[],
  { allows = false, platform = process.platform } = {},
): (path: string) => boolean {
  const plain = withoutFolderVariable(source);
  const slashed = platform === 'win32' && !isRemote(plain) ? usualSpelling(plain, platform) : plain;
  const pattern = slashed.replaceAll(pathSyntax(platform).sep, '/').replace(/(?<=[^:])\/$/, '');
  // As in .gitignore, a bare name that is kept from agents is kept from them at any depth.
  const widened = allows || /\/|^(~|\.\.?)$/.test(pattern) ? pattern : `**/${pattern}`;
  const { base: fixed, glob } = splitGlob(widened);
  // To Windows, `D:` alone is the current folder of that drive.
  const base = platform === 'win32' && /^[A-Z]:$/.test(fixed) ? `${fixed}/` : fixed;
  const rooted = pathSyntax(platform).isAbsolute(base) || isRemote(base) || isInHome(base);
  const named = (rooted ? [folders[0] ?? ''] : folders).map((folder) => absolutePath(folder, base, platform));
  // A link in the workspace may be anybody's, so it never takes an allow rule elsewhere.
  // A rule outlasts the links on its path, and one call may try it on thousands of files.
  const roots = allows && !rooted ? () => named : oncePerTick(() => named.flatMap(spellingsOf));
  const isEverywhere = !allows && widened.startsWith('**/');

  // An accent can be written in two ways, and on macOS both name the same file.
  const composed = (text: string) => (allows && platform !== 'darwin' ? text : text.normalize());
  const exact = ruleGlobMatcher(composed(glob), allows, !allows);
  const local = ignoresCase(platform) ? ruleGlobMatcher(composed(glob), allows, true) : exact;
  return (given) => {
    const path = composed(given);
    // Another machine's names are compared exactly, whatever this one does.
    const [system, matches] = isRemote(path) ? (['linux', exact] as const) : [platform, local];
    if (isEverywhere && matches(pathKey(path, system).replace(/^(ssh:)?\/+/, ''))) return true;
    return roots().some((root) => {
      const below = pathBelow(composed(root), path, system);
      return below !== undefined && (below === '' ? glob === '' || glob === '**' : matches(below));
    });
  };
}

/** What is too large to compile or to match is never allowed, and always denied. */
function ruleGlobMatcher(glob: string, allows: boolean, ignoreCase: boolean): (path: string) => boolean {
  if (glob === '' || glob === '**') return () => true;
  // Compiled on first use: most rules are for folders that a call does not touch.
  return (path) =>
    glob.length * path.length > MAX_MATCH_STEPS ? !allows : (compiled(glob, ignoreCase)?.(path) ?? !allows);
}

function compiled(glob: string, ignoreCase: boolean): ((path: string) => boolean) | undefined {
  const key = `${ignoreCase} ${glob}`;
  if (!cache.has(key)) {
    if (cache.size >= MAX_CACHED) cache.clear();
    try {
      cache.set(key, globMatcher(glob, { extglob: true, withContents: true, ignoreCase }));
    } catch (error) {
      if (!(error instanceof GlobError)) throw error;
      cache.set(key, undefined);
    }
  }
  return cache.get(key);
}
