import { expect, it } from 'vitest';
import { cutLine } from '../../../src/tools/files/text/cut-line';

it('shows a word whole or not at all, wherever a line is cut', () => {
  const line = Buffer.from(`${'" '.repeat(60)}QRS-TUV/WXYZ${'" '.repeat(60)}`);
  for (let from = 0; from < 140; from++)
    expect(cutLine(line, from, 100).replace('QRS-TUV/WXYZ', '')).not.toMatch(/[Q-Z]/);
  expect(cutLine(line, 25, 100)).toMatch(/ \[line cut off: bytes 26-120 of 252\]$/);
});

it('cuts inside a word that is too long to give up', () => {
  expect(cutLine(Buffer.from('x'.repeat(2000)), 500, 5)).toBe('xxxxx [line cut off: bytes 501-505 of 2000]');
});
