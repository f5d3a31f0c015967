import assert from 'node:assert/strict';
import { cleanText } from '../../src/text/clean-text';
import { cook, recipes } from './recipes';

const ESCAPES = ['', '[', ']', 'P', '[2A', '[999F', '[1G', '[31m', ']8;;'].map((rest) => `\x1b${rest}`);
const PIECES = [...ESCAPES, ...'\r\n\b\0\x07\x9b\u200b[1; a', '[stderr', 'stdout', ' truncated'];

export const output = {
  runs: 100,
  inputs: recipes(PIECES, 100_000),
  check(recipe) {
    assert.ok(!/[^\P{Cc}\n\t]|\[std(err|out) +truncated/u.test(cleanText(cook(recipe))));
  },
};
