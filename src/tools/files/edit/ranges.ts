import { FileError } from '../file-error';
import type { SeenLines } from '../seen-lines';
import { describeRef, tagOf, type LineRef } from '../text/line-id';
import { numbersOf, lineCount, type Lines, type Span } from '../text/lines';

/** How many lines on each side tell one `}` from another. */
const CONTEXT_LINES = 3;

/** A copy destroys nothing, so it may take in lines that were never viewed. */
type Purpose = 'edit' | 'copy';

/** A file as it is now, and what the session was shown of it. */
export interface ViewedFile {
  readonly address: string;
  readonly lines: Lines;
  readonly seen: SeenLines;
}

/** The span between two ids, if it is still the one that the session saw. Throws a `FileError` if not. */
export function resolveRange(
  file: ViewedFile,
  start: LineRef,
  end: LineRef,
  purpose: Purpose = 'edit',
): Span {
  const span = { first: start.line, last: end.line };
  if (span.last < span.first) {
    throw new FileError(
      `The range ${describeRef(start)} to ${describeRef(end)} ends before it starts. Swap them.`,
    );
  }
  checkId(file, start);
  checkId(file, end);
  checkInside(file, span, purpose);
  checkSurroundings(file, span);
  return span;
}

/** The empty span just after an anchor: an id, 0 for the top of the file, or -1 for its end. */
export function resolveInsertion(file: ViewedFile, anchor: LineRef): Span {
  if (anchor.tag !== undefined) resolveRange(file, anchor, anchor);
  const last = anchor.line === -1 ? file.lines.count : anchor.line;
  return { first: last + 1, last };
}

export function checkId({ address, lines, seen }: ViewedFile, ref: LineRef): void {
  const { line, tag } = ref;
  if (line <= lines.count && tagOf(lines.hash(line)) === tag) return;
  const viewed = seen.hashAt(line);
  const fits = (hash: number) =>
    viewed !== undefined && tagOf(viewed) === tag ? hash === viewed : tagOf(hash) === tag;
  const positions = numbersOf({ first: 1, last: lines.count })
    .filter((other) => fits(lines.hash(other)))
    .sort((a, b) => Math.abs(a - line) - Math.abs(b - line))
    .slice(0, 3);
  const now =
    line <= lines.count
      ? `line ${line} is now ${lines.id(line)}`
      : `the file now ends at line ${lines.count}`;
  const moved =
    positions.length > 0
      ? `Its text has moved to ${positions.map((place) => lines.id(place)).join(' or ')}.`
      : 'Its text is no longer in the file.';
  const shown = [Math.min(line, lines.count), ...positions];
  throw new FileError(
    `The id ${describeRef(ref)} is stale: ${now}. ${moved} Aim again with the fresh ids below.`,
    { address, lines, spans: shown.map((at) => lines.around({ first: at, last: at }, 2)) },
  );
}

function checkInside({ address, lines, seen }: ViewedFile, span: Span, purpose: Purpose): void {
  const refuse = (why: string, found: number[]) => {
    const shown = lines.around(
      { first: found[0] ?? span.first, last: found.at(-1) ?? span.last },
      CONTEXT_LINES,
    );
    const message = `${why} Check the lines below, then send the edit again.`;
    return new FileError(message, { address, lines, spans: [shown] });
  };
  const range = `${lines.id(span.first)} to ${lines.id(span.last)}`;
  const numbers = numbersOf(span);

  const changed = numbers.filter((line) => (seen.hashAt(line) ?? lines.hash(line)) !== lines.hash(line));
  if (changed.length > 0)
    throw refuse(`Line ${changed[0]}, in the range ${range}, has changed since you viewed it.`, changed);
  // The ids check both ends. The lines between can only be checked against what was viewed.
  const unseen = numbers.slice(1, -1).filter((line) => seen.hashAt(line) === undefined);
  if (unseen.length > 0 && purpose === 'edit') {
    const why = `Line ${unseen[0]}, in the range ${range}, is not one that you are known to have viewed.`;
    throw refuse(why, unseen);
  }
  const ambiguous = [span.first, span.last].find((line) => seen.isAmbiguous(line));
  if (ambiguous !== undefined) {
    const why = `Your earlier edit moved lines, and ${lines.id(ambiguous)} is now another line with the same text.`;
    throw refuse(why, [ambiguous]);
  }
}

/** Identical lines have the same hash. Refuses a span if its viewed neighbours now surround another copy. */
function checkSurroundings({ address, lines, seen }: ViewedFile, span: Span): void {
  const neighbours = numbersOf({ first: span.first - CONTEXT_LINES, last: span.last + CONTEXT_LINES }).filter(
    (line) => (line < span.first || line > span.last) && seen.hashAt(line) !== undefined,
  );
  const score = (shift: number) =>
    neighbours.filter((line) => {
      const now = line + shift;
      return now >= 1 && now <= lines.count && lines.hash(now) === seen.hashAt(line);
    }).length;

  let best = { shift: 0, score: score(0) };
  if (best.score === neighbours.length) return;
  const own = numbersOf(span).map((line) => lines.hash(line));
  for (let first = 1; first + lineCount(span) - 1 <= lines.count; first++) {
    const shift = first - span.first;
    const isBetter = lines.hash(first) === own[0] && score(shift) > best.score;
    if (isBetter && own.every((hash, index) => lines.hash(first + index) === hash)) {
      best = { shift, score: score(shift) };
    }
  }
  if (best.shift === 0) return;
  const moved = { first: span.first + best.shift, last: span.last + best.shift };
  throw new FileError(
    `The id ${lines.id(span.first)} is stale: the line that you viewed there has moved to ${lines.id(moved.first)}, ` +
      'and another with the same text has its place. Aim again with the fresh ids below.',
    { address, lines, spans: [span, moved].map((shown) => lines.around(shown, CONTEXT_LINES)) },
  );
}
