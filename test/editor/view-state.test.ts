import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CALLS_LAYOUT, FOLLOWED_JOB, SEEN_SESSIONS } from '../../src/editor/view-state';

const KEYS = [CALLS_LAYOUT, FOLLOWED_JOB, SEEN_SESSIONS];
const sample = (name) => JSON.parse(readFileSync(`test/fixtures/formats/view-state/${name}.json`, 'utf8'));
const readAll = (stored) => KEYS.map(({ read }) => read({ get: (key) => stored[key] }));

test('version 1 opens, and is what is written', () => {
  const values = readAll(sample('v1'));
  expect(values).toEqual([
    'activity',
    { id: '0a1b2c3d4e5f6071', isInView: true },
    { '84097828fc31a8c8': 1798605329964 },
  ]);
  const written = {};
  KEYS.forEach(({ write }, at) => write({ update: (key, value) => (written[key] = value) }, values[at]));
  expect(written).toEqual(sample('v1'));
});

test('what release 0.1.0 stored opens', () => {
  expect(readAll(sample('0.1.0'))).toEqual(['activity', undefined, undefined]);
});

test('a later version reads as nothing', () => {
  const later = sample('v1');
  for (const stored of Object.values(later)) stored.version = 2;
  expect(readAll(later)).toEqual([undefined, undefined, undefined]);
});
