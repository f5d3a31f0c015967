import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mayBeNameOf, offeredName } from '../../src/helpers/catalog/names';

test('a name that fits is left alone, up to 48 characters', () => {
  expect(offeredName('git-hub', 'get_issue')).toBe('git-hub__get_issue');
  expect(offeredName('h', 'x'.repeat(45))).toBe(`h__${'x'.repeat(45)}`);
  expect(offeredName('h', 'x'.repeat(46))).toMatch(/^h__x{38}_[0-9a-f]{6}$/);
});

test('altered names stay readable, and never change between releases', () => {
  expect(offeredName('my server', 'files.read')).toBe('my_server__files_read_04c6e0');
  expect(offeredName('a-helper-with-a-very-long-name-indeed-it-is', 'list_pull_requests')).toBe(
    'a-helper-with-a-very-__list_pull_requests_5fb665',
  );
});

test('every name is safe and short, and no two tools share one', () => {
  const part = fc.oneof(
    fc.string({ unit: fc.constantFrom('a', '_', '.', '-'), minLength: 1, maxLength: 4 }),
    fc.string({ unit: 'grapheme', minLength: 1, maxLength: 80, size: 'max' }),
  );
  const pairs = fc.uniqueArray(fc.tuple(part, part), { selector: JSON.stringify, minLength: 40 });
  fc.assert(
    fc.property(pairs, (all) => {
      const names = all.map(([helper, tool]) => offeredName(helper, tool));
      expect(names.filter((name) => !/^[\w-]{1,48}$/.test(name))).toEqual([]);
      expect(new Set(names).size).toBe(all.length);
      expect(all.filter(([helper], index) => !mayBeNameOf(helper, names[index]))).toEqual([]);
    }),
    { numRuns: 30 },
  );
  expect(offeredName('a__b', 'c')).not.toBe(offeredName('a', 'b__c'));
  expect(offeredName('a_', 'b')).not.toBe(offeredName('a', '_b'));
  expect(['git__log', offeredName('hub', 'a.b')].filter((name) => mayBeNameOf('github', name))).toEqual([]);
});
