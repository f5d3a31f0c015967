import type { Word as WordNode, WordPart } from 'unbash';
import { singleQuoted } from '../text/single-quoted';

/** Stands for text that only the running shell knows: a variable, a substitution, a glob. */
export const HOLE = '\uFFFC';

export interface Word {
  /** Without its quotes, and with each expansion as it was written. */
  readonly text: string;
  /** The same, with a `HOLE` for each expansion. */
  readonly shape: string;
}

export const UNKNOWN_WORD: Word = { text: HOLE, shape: HOLE };

export function literalWord(text: string): Word {
  return { text, shape: text };
}

export function isLiteral(word: Word): boolean {
  return !word.shape.includes(HOLE);
}

export function joinWords(words: readonly Word[], separator: string): Word {
  return {
    text: words.map(({ text }) => text).join(separator),
    shape: words.map(({ shape }) => shape).join(separator),
  };
}

export function wordOfParts(parts: readonly WordPart[]): Word {
  return joinWords(parts.map(wordOfPart), '');
}

function wordOfPart(part: WordPart): Word {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return literalWord(part.value);
    case 'DoubleQuoted':
    case 'LocaleString':
      return wordOfParts(part.parts);
    default:
      return { text: part.text, shape: HOLE };
  }
}

export function wordOf(node: WordNode): Word {
  return node.parts ? wordOfParts(node.parts) : literalWord(node.value);
}

/** A program's name without its folder and `.exe`, in lower case, since macOS and Windows ignore case. */
export function programName(path: string): string {
  return path
    .slice(path.lastIndexOf('/') + 1)
    .toLowerCase()
    .replace(/\.exe$/, '');
}

export function quoteWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w./:=@%+,-]+$/.test(word) ? word : singleQuoted(word))).join(' ');
}
