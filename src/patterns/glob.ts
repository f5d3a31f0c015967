import { RE2JS } from 're2js';
import { GlobError, translateGlob, type GlobSyntax } from './glob-syntax';

export { GlobError };

/** Matching takes time in proportion to the glob's length times the path's. */
const MAX_GLOB_LENGTH = 4096;
/** Ranges and `!(…)` groups make an expression far longer than its glob. */
const maxExpressionLength = (glob: string) => 500 + 16 * glob.length;

export interface GlobOptions extends GlobSyntax {
  readonly ignoreCase?: boolean;
  /** Also matches everything inside a folder that matches. */
  readonly withContents?: boolean;
}

/**
 * Compiles a glob for paths with forward slashes. Matching never backtracks, and `*` matches a leading dot.
 * Throws a GlobError, whose message continues "The glob…", if it is too large.
 */
export function globMatcher(glob: string, options: GlobOptions = {}): (path: string) => boolean {
  if (glob.length > MAX_GLOB_LENGTH) throw new GlobError(`is longer than ${MAX_GLOB_LENGTH} characters`);
  const { wanted, unwanted } = translateGlob(glob, options);
  if ([wanted, ...unwanted].join('').length > maxExpressionLength(glob)) {
    throw new GlobError('has too many alternatives');
  }
  const flags = RE2JS.DOTALL | (options.ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  const contents = options.withContents ? '(?:/.*)?' : '';
  const included = RE2JS.compile(wanted + contents, flags);
  const excluded = unwanted.map((expression) => RE2JS.compile(expression + contents, flags));
  return (path) =>
    path === glob || (included.testExact(path) && !excluded.some((expression) => expression.testExact(path)));
}

/** Splits a glob into its leading folders that have no wildcard, unescaped, and the rest. */
export function splitGlob(pattern: string): { base: string; glob: string } {
  const names = pattern.split('/');
  const wild = names.findIndex((name) => /[*?[{(]/.test(name.replace(/\\./gs, '')));
  const fixed = wild < 0 ? names : names.slice(0, wild);
  const base = fixed.join('/').replace(/\\(.)/gs, '$1');
  return { base: base || (pattern.startsWith('/') ? '/' : ''), glob: names.slice(fixed.length).join('/') };
}
