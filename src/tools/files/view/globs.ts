import { GlobError, globMatcher } from '../../../patterns/glob';
import { FileError } from '../file-error';

const MAX_PATTERN_LENGTH = 4000;

export interface Globs {
  /** Takes a path relative to the folder, and the same path as it is shown. */
  matches(file: string, shown: string): boolean;
  /** File-name globs that let a walk skip most other files. Empty if there are none that are sure to. */
  readonly names: readonly string[];
}

/** Reads globs joined by `|`. One with no slash matches a name at any depth, `!` excludes, and the last wins. */
export function parseGlobs(pattern: string, platform = process.platform): Globs {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw new FileError(
      `pattern is longer than ${MAX_PATTERN_LENGTH} characters. Use fewer or shorter globs.`,
    );
  }
  const rules = (platform === 'win32' ? pattern.replaceAll('\\', '/') : pattern)
    .split('|')
    .map((part) => part.trim())
    .filter(Boolean)
    .map((part) => {
      const excludes = part.startsWith('!');
      const glob = part.slice(excludes ? 1 : 0).replace(/\/$/, '/**');
      if (glob === '') throw new FileError('pattern: put a glob after "!", such as !*.log.');
      const rooted = glob.includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`;
      const test = compile(rooted, excludes);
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

function compile(glob: string, withContents: boolean): (path: string) => boolean {
  try {
    return globMatcher(glob, { withContents });
  } catch (error) {
    throw error instanceof GlobError
      ? new FileError(`pattern: a glob ${error.message}. Simplify it.`)
      : error;
  }
}
