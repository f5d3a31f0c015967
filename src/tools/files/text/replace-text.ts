import { distance } from 'fastest-levenshtein';
import { FileError } from '../file-error';
import { hasIdPrefixes } from './line-id';
import type { Lines, Span } from './lines';

const MOST_CANDIDATES = 10;
const COMPARED_CHARACTERS = 120;

export interface Replacement {
  readonly oldText: string;
  readonly newText: string;
  readonly all: boolean;
  /** Told the least that the result can take, before it is made: many matches multiply the new text. */
  readonly checkSize?: (bytes: number) => void;
}

interface Match {
  readonly start: number;
  readonly end: number;
}

/** Replaces exact text. LF and CRLF match each other, and the file's own endings stay. */
export function replaceText(address: string, lines: Lines, replacement: Replacement): Buffer {
  const { oldText, newText, all, checkSize } = replacement;
  const matches = findMatches(lines, oldText, { overlapping: !all });
  if (matches.length === 0) throw absent(address, lines, oldText);
  if (matches.length > 1 && !all) throw ambiguous(address, lines, matches);

  const pieces = newText.split(/\r?\n/);
  const newBytes = Buffer.byteLength(pieces.join('\n'));
  checkSize?.(matches.reduce((size, { start, end }) => size + newBytes - (end - start), lines.bytes.length));
  const parts: Buffer[] = [];
  let kept = 0;
  for (const { start, end } of matches) {
    const [first, last] = [lines.lineAt(start), lines.lineAt(end - 1)];
    const text = pieces.reduce(
      (joined, piece, index) => joined + lines.endingNear(Math.min(first + index - 1, last)) + piece,
    );
    parts.push(lines.bytes.subarray(kept, start), Buffer.from(text));
    kept = end;
  }
  return Buffer.concat([...parts, lines.bytes.subarray(kept)]);
}

function findMatches(lines: Lines, oldText: string, { overlapping }: { overlapping: boolean }): Match[] {
  // Latin-1 gives one character for each byte, so offsets in the string are offsets in the file.
  const dropped: number[] = [];
  const haystack = lines.bytes.toString('latin1').replace(/\r\n/g, (_, at: number) => {
    dropped.push(at - dropped.length);
    return '\n';
  });
  const needle = Buffer.from(oldText.replaceAll('\r\n', '\n')).toString('latin1');
  const restorer = () => {
    let passed = 0;
    return (offset: number) => {
      while ((dropped[passed] ?? Infinity) < offset) passed++;
      return offset + passed;
    };
  };
  const [restoreStart, restoreEnd] = [restorer(), restorer()];

  const matches: Match[] = [];
  let at = haystack.indexOf(needle, lines.start(1));
  while (at >= 0 && !(overlapping && matches.length > MOST_CANDIDATES)) {
    matches.push({ start: restoreStart(at), end: restoreEnd(at + needle.length) });
    at = haystack.indexOf(needle, at + (overlapping ? 1 : needle.length));
  }
  return matches;
}

function ambiguous(address: string, lines: Lines, matches: readonly Match[]): FileError {
  const times = matches.length > MOST_CANDIDATES ? `more than ${MOST_CANDIDATES}` : matches.length;
  const firsts = matches.slice(0, MOST_CANDIDATES).map(({ start }) => lines.lineAt(start));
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
