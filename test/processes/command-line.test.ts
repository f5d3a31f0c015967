import { expect, test } from 'vitest';
import { windowsWords } from '../../src/processes/command-line';

test.each([
  [
    String.raw`"C:\a b\claude.exe" --disallowedTools "Bash(rm *)"`,
    ['C:\\a b\\claude.exe', '--disallowedTools', 'Bash(rm *)'],
  ],
  [String.raw`a\\b d"e f"g h`, ['a\\\\b', 'de fg', 'h']],
  [String.raw`a\\\"b c`, ['a\\"b', 'c']],
  [String.raw`a\\\\"b c" d`, ['a\\\\b c', 'd']],
])('the Windows command line %s', (line, words) => expect(windowsWords(line)).toEqual(words));
