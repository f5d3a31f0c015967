import type { Excerpt } from '../file-error';
import { plainCount } from '../../../text/counted';
import { BRIEF_LINE_BYTES, ResultBuilder } from '../result-builder';
import type { SeenLines } from '../seen-lines';
import { shiftBelow, type Hunk } from '../text/hunks';
import { numbersOf, lineCount } from '../text/lines';
import { kindOf, type PlannedChange } from './change';

const CONTEXT_LINES = 2;
const MOST_REMOVED_SHOWN = 20;
/** The agent has just written an added block, so a long one is shown by its ends. */
const SHOWN_AT_EACH_END = 30;

/** The result of an edit: a diff with fresh ids. It also updates `seen`. */
export function reportChange(change: PlannedChange, seen: SeenLines, maxBytes: number): string {
  const { target, after, hunks, restores } = change;
  const builder = new ResultBuilder(maxBytes);
  seen.renumber(hunks, after);
  if (change.content === null) {
    builder.say(
      `Deleted ${target.shown}. ${restores ? 'That undoes its creation.' : 'undo_edit brings it back.'}`,
    );
    return builder.toString();
  }

  const verb = restores ? 'Undid an edit of' : kindOf(change) === 'created' ? 'Created' : 'Edited';
  const total = (side: keyof Hunk) => hunks.reduce((sum, hunk) => sum + lineCount(hunk[side]), 0);
  builder.say(
    `${verb} ${target.shown}: ${plainCount(total('added'), 'line')} added, ${total('removed')} removed.`,
  );
  let shownUpTo = 0;
  for (const [index, hunk] of hunks.entries()) {
    const { first, last } = after.around(hunk.added, CONTEXT_LINES);
    const from = Math.max(first, shownUpTo + 1);
    if (index > 0 && from > shownUpTo + 1) builder.add('...');
    shownUpTo = Math.min(last, (hunks[index + 1]?.added.first ?? Infinity) - 1);
    if (!addHunk(builder, seen, change, hunk, from, shownUpTo)) {
      builder.note(
        `Cut off: the whole edit was made, but its diff is too long. View from line ${from} for the rest.`,
      );
      break;
    }
  }
  const lastHunk = hunks.at(-1);
  if (lastHunk && shiftBelow(lastHunk) !== 0 && lastHunk.added.last < after.count) {
    const shift = shiftBelow(lastHunk);
    builder.note(
      `Lines from ${lastHunk.added.last + 1} on have moved ${shift > 0 ? 'down' : 'up'} by ${Math.abs(shift)}; their hashes are the same.`,
    );
  }
  return builder.toString();
}

function addHunk(
  builder: ResultBuilder,
  seen: SeenLines,
  { before, after }: PlannedChange,
  { removed, added }: Hunk,
  from: number,
  to: number,
) {
  const fresh = (mark: string) => (line: number) =>
    builder.addLine(seen, line, after.text(line), { mark, maxBytes: BRIEF_LINE_BYTES });
  const old = (line: number) => builder.add(`-${before.text(line).toString('utf8', 0, BRIEF_LINE_BYTES)}`);
  const moreRemoved = lineCount(removed) - MOST_REMOVED_SHOWN;
  const written = numbersOf(added);
  const middle = written.slice(SHOWN_AT_EACH_END, -SHOWN_AT_EACH_END);
  for (const line of middle) seen.record(line, after.hash(line));
  return (
    numbersOf({ first: from, last: added.first - 1 }).every(fresh(' ')) &&
    numbersOf(removed).slice(0, MOST_REMOVED_SHOWN).every(old) &&
    (moreRemoved <= 0 || builder.add(`[${plainCount(moreRemoved, 'more line')} removed]`)) &&
    written.slice(0, SHOWN_AT_EACH_END).every(fresh('+')) &&
    (middle.length === 0 || builder.add(`[${plainCount(middle.length, 'more line')} added]`)) &&
    written.slice(SHOWN_AT_EACH_END + middle.length).every(fresh('+')) &&
    numbersOf({ first: added.last + 1, last: to }).every(fresh(' '))
  );
}

/** The error of an edit that changed nothing, with the lines that it has to show. */
export function reportFault(
  text: string,
  excerpt: Excerpt | undefined,
  seen: SeenLines,
  maxBytes: number,
): string {
  const builder = new ResultBuilder(maxBytes);
  builder.say(`Nothing was changed. ${text}`);
  const leftOut = excerpt && builder.addSpans(seen, excerpt.lines, excerpt.spans);
  if (leftOut !== undefined) builder.note(`Cut off: view from line ${leftOut} for the rest.`);
  return builder.toString();
}
