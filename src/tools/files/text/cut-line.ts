import { firstBytes } from '../../../text/byte-cuts';

/** The most that a cut gives up to avoid splitting a word. A search shows more than this before its match. */
const LONGEST_PARTIAL_WORD = 240;
const WORD_CHARACTER = /[\w+/=.~!@#$%^*-]/;

/**
 * A line, or at most `maxBytes` of it from about `from`, with a note on what is shown. A cut avoids the inside
 * of a word, because a secret is masked only if it is whole.
 */
export function cutLine(text: Buffer, from: number, maxBytes: number): string {
  if (text.length <= maxBytes) return text.toString();
  const limit = Math.min(text.length, from + maxBytes);
  const start = edgeOfWord(text, from, limit);
  const end = edgeOfWord(text, limit, start);
  const shown = firstBytes(text.toString('utf8', start, end), maxBytes);
  return `${shown} [line cut off: bytes ${start + 1}-${end} of ${text.length}]`;
}

/** The nearest offset from `at` towards `bound` that splits no word, or `at` if there is none close by. */
function edgeOfWord(text: Buffer, at: number, bound: number): number {
  const isWord = (index: number) => WORD_CHARACTER.test(String.fromCharCode(text[index] ?? 0));
  const step = Math.sign(bound - at);
  for (let edge = at; edge !== bound && Math.abs(edge - at) <= LONGEST_PARTIAL_WORD; edge += step)
    if (!isWord(edge - 1) || !isWord(edge)) return edge;
  return at;
}
