import fc from 'fast-check';
import picomatch from 'picomatch';
import { describe, expect, it } from 'vitest';
import { GlobError, globMatcher, splitGlob } from '../../src/patterns/glob';
import { pathMatcher } from '../../src/patterns/path-glob';

describe('globs', () => {
  it.each([
    ['*.ts', ['a.ts', '.a.ts', 'line\nbreak.ts'], ['a/b.ts', 'a.tsx', 'A.TS']],
    ['a/**/b', ['a/b', 'a/x/y/b'], ['ab', 'a/xb']],
    ['a/**', ['a', 'a/b/c'], ['ab']],
    ['?.md', ['é.md', '😀.md'], ['ab.md']],
    ['{src,test/**}/*.{ts,js}', ['src/a.ts', 'test/x/y/a.js'], ['src/x/a.ts']],
    ['v{8..11}', ['v8', 'v11'], ['v1', 'v12']],
    ['{01..03}{a..c}', ['02b'], ['2b', '02d']],
    ['[!a-c][[:digit:]]', ['d1'], ['b1', '/1', 'dd']],
    ['[0-9]+.log', ['12.log'], ['.log']],
    ['app/[id]/*', ['app/[id]/page.tsx', 'app/i/page.tsx'], ['app/id/page.tsx']],
    ['[my-app]/*', ['[my-app]/a'], ['m/a']],
    ['app/(auth)/**', ['app/(auth)/page.tsx'], ['app/other/page.tsx']],
    ['*.(pem|key)', ['a.pem', 'a.key'], ['a.txt']],
    ['+(ab|c).@(x|y)', ['abcab.x'], ['.x', 'a.x']],
    ['src/!(public|docs)/*', ['src/private/a'], ['src/public/a', 'src/docs/a']],
    ['\\*{a}c++[', ['*{a}c++['], ['x{a}c++[']],
  ])('%s', (glob, matching, others) => {
    const matches = globMatcher(glob, { extglob: true });
    expect([...matching, ...others].filter(matches)).toEqual(matching);
  });

  it('agree with picomatch', () => {
    const joined = (part, separator) =>
      fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(separator));
    const name = joined(fc.constantFrom('a', 'b', '.a', '?', '[ab]', '[!a]', '{a,bb}', 'a*', '*b'), '');
    const globs = joined(fc.oneof(name, fc.constantFrom('*', '**')), '/').map((glob) => `x/${glob}/y`);
    const paths = joined(joined(fc.constantFrom('a', 'b', '.a'), ''), '/').map((path) => `x/${path}/y`);
    fc.assert(
      fc.property(globs, fc.array(paths, { minLength: 20, maxLength: 20 }), (glob, candidates) => {
        const reference = picomatch(glob, { dot: true, posix: true });
        expect(candidates.filter(globMatcher(glob))).toEqual(candidates.filter((path) => reference(path)));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('compile from any text', () => {
    const unit = fc.constantFrom(...'ab/*?[]{}()|,!@+\\.-^:$', '[:alpha:]', '\ud83d', '😀');
    fc.assert(
      fc.property(fc.string({ unit, maxLength: 16 }), (glob) => {
        expect(globMatcher(glob, { extglob: true })(glob)).toBe(true);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  // A backtracking matcher would need years for each of these.
  it.each([
    '*a'.repeat(40) + '[b]',
    '*?'.repeat(40) + '#',
    '+(+(a))b',
    '([a-z]+)+b',
    '{a,a}'.repeat(80) + 'b',
  ])('never backtrack: %s', (glob) =>
    expect(globMatcher(glob, { extglob: true })('a'.repeat(200))).toBe(false),
  );

  it.each(['*'.repeat(5000), '{a,'.repeat(40) + '}'.repeat(40), '{1..99999}', '{1..99}'.repeat(20)])(
    'refuse one that is too large, which then denies all and allows nothing (%#)',
    (glob) => {
      expect(() => globMatcher(glob)).toThrow(GlobError);
      expect(pathMatcher(`src/${glob}`, ['/work'], { platform: 'linux' })('/work/src/x')).toBe(true);
      expect(pathMatcher(`src/${glob}`, ['/work'], { allows: true, platform: 'linux' })('/work/src/a')).toBe(
        false,
      );
    },
  );

  it.each([
    ['/**', '/', '**'],
    ['ssh://box/etc/*.conf', 'ssh://box/etc', '*.conf'],
    ['a\\[1\\]/b', 'a[1]/b', ''],
    ['{a,b/c}/d', '', '{a,b/c}/d'],
  ])('split %s at the first wildcard', (pattern, base, glob) => {
    expect(splitGlob(pattern)).toEqual({ base, glob });
  });
});
