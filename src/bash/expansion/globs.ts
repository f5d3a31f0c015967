import type { Disk } from '../disk';

const MAX_GLOB_MATCHES = 5000;
const MAX_NAME_PATTERN = 255;

/** A star, or a test of one character. */
type Token = '*' | ((character: string) => boolean);

export const unescape = (pattern: string) => pattern.replace(/\\(.)/gs, '$1');

function hasWildcard(pattern: string): boolean {
  const bare = pattern.replace(/\\./gs, '_');
  return /[*?]/.test(bare) || (bare.includes('[') && bare.lastIndexOf(']') > bare.indexOf('['));
}

function tokenOf(text: string): Token | undefined {
  if (text === '*') return '*';
  if (text === '?') return () => true;
  if (text === '[') return undefined;
  if (!text.startsWith('[')) return (character) => character === text.at(-1);
  const negated = /^\[[!^]/.test(text);
  const members = text.slice(negated ? 2 : 1, -1).match(/\d-\d|./g) ?? [];
  const holds = (character: string) =>
    members.some((member) => character >= member.charAt(0) && character <= member.slice(-1));
  return (character) => holds(character) !== negated;
}

/**
 * Matches one file name against a shell pattern, in time bounded by the product of their lengths.
 * Undefined for the bracket expressions whose meaning depends on the locale, such as `[a-z]`.
 */
export function nameMatcher(pattern: string): ((name: string) => boolean) | undefined {
  if (pattern.length > MAX_NAME_PATTERN) return undefined;
  const tokens = (pattern.match(/\\.|\[[!^]?(?:\d-\d|[\w.])+\]|./gs) ?? []).map(tokenOf);
  if (!tokens.every((token) => token !== undefined)) return undefined;
  return (name) => {
    let next = 0;
    let star: { next: number; at: number } | undefined;
    for (let at = 0; at < name.length;) {
      const token = tokens[next];
      if (token === '*') star = { next: ++next, at };
      else if (token?.(name.charAt(at))) [next, at] = [next + 1, at + 1];
      else if (star) [next, at] = [star.next, ++star.at];
      else return false;
    }
    return tokens.slice(next).every((token) => token === '*');
  };
}

function matchingNames(segment: string, folder: string, disk: Disk): string[] | undefined {
  const matches = nameMatcher(segment);
  if (!matches) return undefined;
  const listed = disk.entries(folder).map(({ name }) => name);
  // Before 5.2, Bash lets `.*` match the parent folder.
  const names = /^\\?\./.test(segment) ? ['.', '..', ...listed] : listed.filter((name) => name[0] !== '.');
  // How many characters a name has depends on the locale, and one that is not UTF-8 cannot be followed.
  const unsure = /[?[]/.test(segment) ? /[^\0-\x7f]/ : /\uFFFD/;
  if (names.some((name) => unsure.test(name))) return undefined;
  return names.filter((name) => disk.spend((name.length * segment.length) / 1000) && matches(name)).sort();
}

/**
 * Pathname expansion with Bash's default options, of a word in which a backslash marks each quoted
 * character. Empty if the word stays as it is, and undefined if the answer is not sure.
 * The real path of each folder that it looks into is added to `searched`.
 */
export function expandGlob(
  word: string,
  folder: string,
  disk: Disk,
  searched?: Set<string>,
): string[] | undefined {
  const segments = word.replace(/\\./gs, (pair) => (pair === '\\/' ? '/' : pair)).split('/');
  const firstWildcard = segments.findIndex(hasWildcard);
  if (firstWildcard < 0) return [];
  let found = [''];
  for (const [index, segment] of segments.entries()) {
    const next: string[] = [];
    for (const parent of found) {
      const prefix = index === 0 ? '' : `${parent}/`;
      const real = disk.realPath(prefix, folder);
      if (index >= firstWildcard && disk.lstat(real)?.isDirectory()) searched?.add(real);
      const names = hasWildcard(segment) ? matchingNames(segment, real, disk) : [unescape(segment)];
      if (!names || next.length + names.length > MAX_GLOB_MATCHES || !disk.spend()) return undefined;
      next.push(...names.map((name) => prefix + name));
    }
    found = next;
  }
  const existing = found.filter((name) => disk.lstat(name.startsWith('/') ? name : `${folder}/${name}`));
  return disk.exhausted ? undefined : existing;
}
