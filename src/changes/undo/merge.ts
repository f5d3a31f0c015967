import { diffArrays } from 'diff';

/** Two files that take longer than this to compare have too little in common to merge. */
const DIFF_MS = 2000;

/** The lines of the base from `start` up to `end` give way to `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** Each line keeps its ending, and Latin-1 keeps every byte. */
const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

function hunksOf(base: string[], other: string[]): Hunk[] | undefined {
  const parts = diffArrays(base, other, { timeout: DIFF_MS });
  if (!parts) return undefined;
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const last = hunks.at(-1);
    const hunk = last?.end === at ? last : { start: at, end: at, lines: [] };
    if (!added) at += value.length;
    if (!added && !removed) continue;
    if (added) hunk.lines = [...hunk.lines, ...value];
    hunk.end = at;
    if (hunk !== last) hunks.push(hunk);
  }
  return hunks;
}

const isEqual = (a: Hunk, b: Hunk) =>
  a.start === b.start && a.end === b.end && a.lines.join('') === b.lines.join('');

/** `a` starts no later than `b`. Changes to neighbouring lines do not collide, unless they may be one change twice. */
function collide(a: Hunk, b: Hunk): boolean {
  if (a.end !== b.start) return a.end > b.start;
  const inserts = ({ start, end }: Hunk) => start === end;
  const repeats = (inner: Hunk, outer: Hunk) =>
    inserts(inner) && outer.lines.join('').includes(inner.lines.join(''));
  return (inserts(a) && inserts(b)) || repeats(a, b) || repeats(b, a);
}

/** Merges, by lines, what two sides did to `base`. Undefined if they changed the same lines, or if it is binary. */
export function merge(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | undefined {
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  const lines = linesOf(base);
  const [left, right] = [hunksOf(lines, linesOf(ours)), hunksOf(lines, linesOf(theirs))];
  if (!left || !right) return undefined;
  const pieces: string[] = [];
  let last: Hunk | undefined;
  for (const hunk of [...left, ...right].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (last && isEqual(last, hunk)) continue;
    if (last && collide(last, hunk)) return undefined;
    pieces.push(lines.slice(last?.end ?? 0, hunk.start).join(''), hunk.lines.join(''));
    last = hunk;
  }
  pieces.push(lines.slice(last?.end ?? 0).join(''));
  // One side took away the last line's ending, and the other added a line after it.
  const joinsLines = pieces
    .filter(Boolean)
    .some((piece, at, all) => at < all.length - 1 && !piece.endsWith('\n'));
  return joinsLines ? undefined : Buffer.from(pieces.join(''), 'latin1');
}
