import { diffArrays } from 'diff';
import { numbersOf, type Lines, type Span } from './lines';

/** Diffing costs the square of the changes. Past this many, they are reported as one block. */
const MOST_CHANGED_LINES = 1000;

/** Lines that an edit took out, and the lines that it put in their place. */
export interface Hunk {
  readonly removed: Span;
  readonly added: Span;
}

export function hunksBetween(before: Lines, after: Lines): Hunk[] {
  const same = (old: number, fresh: number) => before.text(old).equals(after.text(fresh));
  let [first, oldLast, newLast] = [1, before.count, after.count];
  while (first <= oldLast && first <= newLast && same(first, first)) first++;
  while (first <= oldLast && first <= newLast && same(oldLast, newLast))
    [oldLast, newLast] = [oldLast - 1, newLast - 1];

  const block = { removed: { first, last: oldLast }, added: { first, last: newLast } };
  const texts = (lines: Lines, span: Span) =>
    numbersOf(span).map((line) => lines.text(line).toString('latin1'));
  const changes = diffArrays(texts(before, block.removed), texts(after, block.added), {
    maxEditLength: MOST_CHANGED_LINES,
  });
  if (!changes) return [block];

  const hunks: Hunk[] = [];
  let [old, fresh] = [first, first];
  let open: Hunk | undefined;
  for (const { added, removed, count } of changes) {
    const [oldFirst, newFirst] = open ? [open.removed.first, open.added.first] : [old, fresh];
    if (!added) old += count;
    if (!removed) fresh += count;
    if (added || removed) {
      open = { removed: { first: oldFirst, last: old - 1 }, added: { first: newFirst, last: fresh - 1 } };
    } else if (open) {
      hunks.push(open);
      open = undefined;
    }
  }
  return open ? [...hunks, open] : hunks;
}

/** Where a line is after an edit, or undefined if the edit removed it. */
export function followLine(line: number, hunks: readonly Hunk[]): number | undefined {
  const hunk = hunks.findLast(({ removed }) => removed.first <= line);
  if (!hunk) return line;
  return line <= hunk.removed.last ? undefined : line + shiftBelow(hunk);
}

/** How far the lines below a hunk have moved, counting the hunks above it. */
export function shiftBelow({ removed, added }: Hunk): number {
  return added.last - removed.last;
}
