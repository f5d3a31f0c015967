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
  ['other controls', 'a\0b\x07\tc', 'ab\tc'],
  ['plain text', 'naïve 👩‍💻 [1] \\r\n', 'naïve 👩‍💻 [1] \\r\n'],
])('cleans %s', (_, raw, clean) => {
  expect(cleanText(raw)).toBe(clean);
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
