import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { maskTokens } from './literal-tokens';

// Finding the shortest diff is quadratic, and the file may come from anyone.
const MAX_EDITS = 2000;

/** A unified diff of one file. A very large change is shown as all lines out and all lines in. */
export function diffOf(file: string, before: string, after: string): string {
  const [old, next] = [before.replaceAll('\r\n', '\n'), after.replaceAll('\r\n', '\n')];
  const options = { context: 5, headerOptions: FILE_HEADERS_ONLY, maxEditLength: MAX_EDITS };
  return (
    createTwoFilesPatch(file, file, old, next, undefined, undefined, options) ??
    `--- ${file}\n+++ ${file}\n${old.trimEnd().replace(/^/gm, '-')}\n${next.trimEnd().replace(/^/gm, '+')}\n`
  );
}

/** The same, with every token that its lines hold masked. */
export function maskedDiff(file: string, before: string, after: string): string {
  const [oldName, newName, ...lines] = diffOf(file, before, after).split('\n');
  // The first character of a line is the diff's own.
  return [oldName, newName, ...lines.map((line) => line.slice(0, 1) + maskTokens(line.slice(1)))].join('\n');
}
