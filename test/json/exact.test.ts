import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalText } from '../../src/json/canonical';
import { digestOf } from '../../src/json/digest';
import { markNumbers, roundNumbers, stringifyJson, unmarkNumbers } from '../../src/json/exact-number';
import { parseJson } from '../../src/json/parse';
import { parseMessage } from '../../src/mcp/parse-message';
import { jsonText } from '../fixtures/json-text';

const SEEDED = { seed: 18, numRuns: 500 };

test('any JSON is written as it was read, and rounds to what JSON.parse gives', () => {
  const holds = (text) => {
    const value = parseJson(text);
    expect(stringifyJson(value)).toBe(text);
    expect(stringifyJson(parseJson(stringifyJson(value, 2)))).toBe(text);
    expect(unmarkNumbers(JSON.stringify(markNumbers(value)))).toBe(text);
    for (const rounded of [value, roundNumbers(value)])
      expect(JSON.stringify(rounded)).toBe(JSON.stringify(JSON.parse(text)));
  };
  fc.assert(fc.property(jsonText, holds), SEEDED);
});

test.each([
  ['{"a":1.0,"a":2}', '{"a":2}'],
  ['{"a":{"b":[1.0]},"a":3.0}', '{"a":3.0}'],
  ['{"a":{"length":1.0},"a":[7]}', '{"a":[7]}'],
  ['{"a":{"__proto__":{"x":1.0}},"a":{}}', '{"a":{}}'],
])('of two members with one key the last counts: %s', (text, written) => {
  expect(stringifyJson(parseJson(text))).toBe(written);
});

test('the canonical form is that of RFC 8785, from which stored operation keys were made', () => {
  const holds = (value) => void expect(canonicalText(value)).toBe(canonicalize(value));
  fc.assert(fc.property(fc.jsonValue(), holds), SEEDED);
  holds([{ b: undefined, a: 'x'.repeat(40_000) }, undefined]);
});

test('a digest reads numbers as doubles, as the stored ones did, and takes half a surrogate pair', () => {
  expect(digestOf(parseJson('{"b":12345678901234567890,"a":1.0}'))).toBe(
    digestOf('{"a":1,"b":12345678901234567000}'),
  );
  expect(digestOf(['\ud800'])).toBe(digestOf('["\\ud800"]'));
});

test('numbers have one canonical form only if they are equal', () => {
  const formsOf = (texts) => new Set(texts.split(' ').map((text) => canonicalText(parseJson(text))));
  expect(formsOf('100 100.0 1e2 0.1E+3')).toEqual(new Set(['100']));
  expect(formsOf('1234567890123456789 1234567890123456789.00').size).toBe(1);
  expect(
    formsOf('1234567890123456789 1234567890123456788 1234567890123456800 1e400 2e400 1e-400 0').size,
  ).toBe(7);
});

test("the protocol's own numbers are plain, and the same names in a payload stay exact", () => {
  const message = (n) =>
    `{"id":${n},"params":{"progress":${n},"_meta":{"progressToken":${n},"x":1.0},"arguments":{"id":1.0}}}`;
  expect(stringifyJson(parseMessage(message('1.0')))).toBe(message('1'));
});
