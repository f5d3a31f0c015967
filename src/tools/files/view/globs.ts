import picomatch from 'picomatch';
import { FileError } from '../file-error';

/** Matching backtracks at each star, so a glob with many could stall the host. */
const MOST_STARS = 8;

export interface Globs {
  /** Takes a path relative to the folder, and the same path as it is shown. */
  matches(file: string, shown: string): boolean;
  /** File-name globs that let a walk skip most other files. Empty if there are none that are sure to. */
  readonly names: readonly string[];
}

/** Reads globs joined by `|`. One with no slash matches a name at any depth, `!` excludes, and the last wins. */
export function parseGlobs(pattern: string): Globs {
  const rules = pattern
    .split('|')
    .map((part) => part.trim())
    .filter(Boolean)
    .map((part) => {
      const excludes = part.startsWith('!');
      const glob = part.slice(excludes ? 1 : 0).replace(/\/$/, '/**');
      if (glob === '' || (glob.match(/\*+/g)?.length ?? 0) > MOST_STARS) {
        throw new FileError(
          `pattern: each glob needs some text, and at most ${MOST_STARS} stars. Simplify "${part}".`,
        );
      }
      const rooted = glob.includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`;
      const test = picomatch(excludes ? [rooted, `${rooted}/**`] : rooted, {
        dot: true,
        nonegate: true,
        posix: true,
        noextglob: true,
      });
      return { excludes, test, name: glob.slice(glob.lastIndexOf('/') + 1) };
    });
  const names = rules.filter(({ excludes }) => !excludes).map(({ name }) => name);
  return {
    matches(file, shown) {
      const rule = rules.findLast(({ test }) => test(file) || test(shown));
      return rule ? !rule.excludes : names.length === 0;
    },
    names: names.every((name) => /^([\w.*?-]|\{[\w.-]+(,[\w.-]+)+\})+$/.test(name) && !name.includes('**'))
      ? names
      : [],
  };
}
