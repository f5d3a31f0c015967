import { distance } from 'fastest-levenshtein';
import { isUtf8 } from 'node:buffer';
import { FileError } from '../file-error';
import { mayBeTrailByte, notUtf8 } from './encoding';
import { hasIdPrefixes } from './line-id';
import type { Lines, Span } from './lines';
import { Matches } from './matches';

const MOST_CANDIDATES = 10;
const COMPARED_CHARACTERS = 120;

export interface Replacement {
  readonly oldText: string;
  readonly newText: string;
  readonly all: boolean;
  /** Told the least that the result can take, before it is made: many matches multiply the new text. */
  readonly checkSize?: (bytes: number) => void;
}

/** Replaces exact text. LF and CRLF match each other, and the file's own endings stay. */
export async function replaceText(address: string, lines: Lines, replacement: Replacement): Promise<Buffer> {
  const { oldText, newText, all, checkSize } = replacement;
  const { bytes } = lines;
  const matches = new Matches(lines, oldText);
  const starts = matches.first(all ? 1 : MOST_CANDIDATES + 1);
  if (starts.length === 0) throw absent(address, lines, oldText);
  if (starts.length > 1) throw ambiguous(address, lines, starts);

  const pieces = newText.split(/\r?\n/).map((piece) => Buffer.from(piece));
  const textBytes = pieces.reduce((sum, { length }) => sum + length, 0);
  const maySplit = !isUtf8(bytes);
  let [least, count] = [bytes.length, 0];
  await matches.each((start, end) => {
    if (maySplit && mayBeTrailByte(bytes, start))
      throw notUtf8(`the match in line ${lines.lineAt(start)} may begin inside a two-byte character`);
    least += textBytes + pieces.length - 1 - (end - start);
    count++;
  });
  checkSize?.(least);

  // Each new line break may take one more byte, for a CR.
  const result = Buffer.alloc(least + count * (pieces.length - 1));
  let [read, written] = [0, 0];
  await matches.each((start, end) => {
    written = copy(bytes, read, start, result, written);
    const [first, last] = pieces.length > 1 ? [lines.lineAt(start), lines.lineAt(end - 1)] : [0, 0];
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) written += result.write(lines.endingNear(Math.min(first + index - 1, last)), written);
      written = copy(piece, 0, piece.length, result, written);
    }
    read = end;
  });
  return result.subarray(0, copy(bytes, read, bytes.length, result, written));
}

/** Returns the offset after what it wrote. For a few bytes, a loop is many times faster than `Buffer.copy`. */
function copy(source: Buffer, start: number, end: number, target: Buffer, at: number): number {
  if (end - start > 64) return at + source.copy(target, at, start, end);
  for (let index = start; index < end; index++) target[at + index - start] = source[index] ?? 0;
  return at + end - start;
}

function ambiguous(address: string, lines: Lines, matches: readonly number[]): FileError {
  const times = matches.length > MOST_CANDIDATES ? `more than ${MOST_CANDIDATES}` : matches.length;
  const firsts = matches.slice(0, MOST_CANDIDATES).map((start) => lines.lineAt(start));
  return new FileError(
    `old_text matches ${times} times, at ${[...new Set(firsts)].map((line) => lines.id(line)).join(', ')}. ` +
      'Add neighbouring text to make it unique, set replace_all, or use batch_edit with these ids.',
    { address, lines, spans: firsts.map((line) => lines.around({ first: line, last: line }, 1)) },
  );
}

function absent(address: string, lines: Lines, oldText: string): FileError {
  if (lines.count === 0)
    return new FileError('old_text was not found: the file is empty. Insert with batch_edit.');
  const advice = `${whyAbsent(lines, oldText)} The closest lines are below; batch_edit takes their ids.`;
  const spans = closestSpans(lines, oldText);
  return new FileError(`old_text was not found. ${advice}`, { address, lines, spans });
}

function whyAbsent(lines: Lines, oldText: string): string {
  if (hasIdPrefixes(oldText)) return 'Leave the N:hash| prefixes out of it.';
  const plain = (text: string) => text.replaceAll('\r\n', '\n').normalize('NFKC');
  const [text, wanted] = [plain(lines.bytes.toString()), plain(oldText)];
  if (text.includes(wanted)) {
    return 'The file has text that looks the same in other characters, such as no-break spaces or separate accents.';
  }
  if (text.includes(wanted.replaceAll('\\n', '\n').replaceAll('\\t', '\t'))) {
    return 'It has a backslash and n or t where the file has a line break or tab: it is escaped twice.';
  }
  const squeezed = (spaced: string) => spaced.replace(/\s+/g, '');
  return squeezed(text).includes(squeezed(wanted))
    ? 'It differs from the file only in whitespace, such as indentation or tabs, which must match too.'
    : 'It must match exactly, whitespace included.';
}

/** The places that look most like the text, judged by its longest line. */
function closestSpans(lines: Lines, text: string): Span[] {
  const gist = (line: string) => line.trim().slice(0, COMPARED_CHARACTERS);
  const wanted = text.split('\n').map(gist);
  const key = wanted.reduce((longest, line) => (line.length > longest.length ? line : longest));
  let best: { line: number; cost: number }[] = [];
  for (let line = 1; line <= lines.count; line++) {
    const candidate = gist(lines.text(line).toString());
    const worst = best[2]?.cost ?? Infinity;
    if (Math.abs(candidate.length - key.length) >= worst) continue;
    const cost = distance(key, candidate);
    if (cost < worst) best = [...best, { line, cost }].sort((a, b) => a.cost - b.cost).slice(0, 3);
  }
  const above = wanted.indexOf(key);
  return best.map(({ line }) =>
    lines.around({ first: line - above, last: line - above + wanted.length - 1 }, 1),
  );
}
