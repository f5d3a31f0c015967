import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cleanText } from '../../src/text/clean-text';

test.each([
  ['colour', '\x1b[1;31mred\x1b[0m\n', 'red\n'],
  ['a link', '\x1b]8;;https://example.com\x07name\x1b]8;;\x07', 'name'],
  ['Windows line ends', 'a\r\n\r\nb\r\n', 'a\n\nb\n'],
  ['a progress bar', 'start\n10%\r50%\r100%\ndone', 'start\n100%\ndone'],
  ['an unfinished progress bar', '10%\r50%\r', '50%'],
  ['a bar redrawn by escapes', '10%\x1b[2K\x1b[1G90%\n', '90%\n'],
  ['bars on several lines', 'top\na 1\nb 1\n\x1b[2Aa 2\nb 2\n', 'top\na 2\nb 2\n'],
  ['a spinner', 'wait |\b/\b-\bok', 'wait ok'],
  ['a counter redrawn by backspaces', 'at 10%\b\b\b20%\n', 'at 20%\n'],
  ['backspaces that nothing follows', 'total 15\b\b\n', 'total 15\n'],
  ['bold by overstriking', 'N\bNA\bA', 'NA'],
  ['a bell between fields', '\x0712\x0734\x07', '12␇34'],
  ['separators', 'a\0b\x1fc\fd\x85e\x07\tf', 'a␀b␟c␌d\\x85e\tf'],
  ['lines that end in CR alone', 'id,total\r1,20\r2,30\r', 'id,total\n1,20\n2,30'],
  ['an error that a progress bar follows', 'error: no disk\r50%\r60%', 'error: no disk\n60%'],
  ['a line that is erased', 'building a\r\x1b[Kbuilding b\rlinking\x1b[K\r       \rdone', 'done'],
  ['gaps made by the cursor', '12\x1b[5C34\x1b[20G56\x1b[3;1H78\x1b[B9', '12 34 56\n78\n9'],
  ['one of several bars', 'a 1\nb 1\n\x1b[2Aa 2\x1b[2B\rend', 'a 2\nb 1\nend'],
  ['a cleared screen', 'first\x1b[2J\x1b[Hsecond', 'first\nsecond'],
  ['plain text', 'naïve 👩‍💻 [1] \\r\n', 'naïve 👩‍💻 [1] \\r\n'],
])('cleans %s', (_, raw, clean) => {
  expect(cleanText(raw)).toBe(clean);
});

test('keeps fields apart, whichever control separates them', () => {
  const separator = fc.constantFrom(...'\0\x01\t\n\v\f\r\x1c\x1d\x1e\x1f\x7f', '\r\n', '\x1b[C', '\x1b[E');
  const field = fc.stringMatching(/^[a-z0-9]{1,4}$/);
  fc.assert(
    fc.property(fc.array(fc.tuple(field, separator), { minLength: 1 }), (pairs) => {
      expect(cleanText(pairs.flat().join('')).match(/[a-z0-9]+/g)).toEqual(pairs.map(([text]) => text));
    }),
    { numRuns: 500 },
  );
});

test('leaves no control character and no marker, whatever the input', () => {
  const pieces = [
    '\x1b',
    '[',
    ']',
    '\r',
    '\n',
    '\b',
    '\0',
    '\x9b',
    '2',
    'A',
    'G',
    'm',
    'stderr',
    ' ',
    'truncated',
  ];
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...pieces, '[stderr', ' truncated'), { size: 'medium' }),
      (parts) => {
        expect(cleanText(parts.join(''))).not.toMatch(/[^\P{Cc}\n\t]|\[stderr truncated/u);
      },
    ),
    { numRuns: 1000 },
  );
});

test('a shift between two fields stays in sight, and one beside a colour code goes', () => {
  expect(cleanText('a\x0eb\x0fc \x1b[1mbold\x1b[m\x0f!')).toBe('a␎b␏c bold!');
});
