import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { checkedResult } from '../../src/helpers/results';
import { SchemaChecker } from '../../src/patterns/schema-checker';

const newChecker = () => new SchemaChecker(resolve('dist'));

test('patterns keep lookaheads and backreferences', async () => {
  const checker = newChecker();
  const schema = { type: 'string', pattern: '^(?=a)(.)\\1$' };
  expect(await checker.validate(schema, 'aa')).toEqual({ kind: 'valid' });
  expect(await checker.validate(schema, 'ab')).toMatchObject({ kind: 'invalid' });
  expect(await checker.compile({ type: 'string', pattern: '(' })).toMatchObject({ kind: 'unchecked' });
});

const BACKTRACKS = '^(\\w+\\s?)*$';
const SENTENCE = `${'a'.repeat(80)}.`;
const doubling = Array.from({ length: 60 }, (_, level) => {
  const next = { $ref: `#/$defs/d${level + 1}` };
  return [`d${level}`, { allOf: [next, next] }];
});

test.concurrent.for([
  ['pattern', { properties: { name: { type: 'string', pattern: BACKTRACKS } } }, { name: SENTENCE }],
  ['patternProperties', { patternProperties: { [BACKTRACKS]: { type: 'number' } } }, { [SENTENCE]: 1 }],
  ['$ref', { $ref: '#/$defs/d0', $defs: { ...Object.fromEntries(doubling), d60: { type: 'object' } } }, {}],
])(
  'a result whose %s would take years is passed on, with a note',
  async ([, outputSchema, value], { expect }) => {
    const checker = newChecker();
    const given = { content: [], structuredContent: value };
    const notes = [];
    const check = () => checkedResult(given, { outputSchema }, checker, (note) => notes.push(note));
    const other = checker.compile({}).then(() => checker.validate({ type: 'number' }, 'text'));
    expect(await Promise.all([check(), check()])).toEqual([{ result: given }, { result: given }]);
    expect(notes).toEqual([
      expect.stringContaining('longer than 2 s'),
      expect.stringContaining('an earlier check'),
    ]);
    expect(await other).toMatchObject({ kind: 'invalid' });
  },
);

test('a thread that cannot start leaves the value unchecked', async () => {
  expect(await new SchemaChecker(resolve('no-such-folder')).validate({}, 1)).toMatchObject({
    kind: 'unchecked',
  });
});
