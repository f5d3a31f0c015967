import { builtinTool } from '../../builtin';
import type { Tool } from '../../../contracts/tool';
import { anchorArgument, strictObject, lineArgument, pathArgument } from '../arguments';
import { FileError } from '../file-error';
import { plainCount } from '../../../text/counted';
import { requireSameEncoding } from '../text/encoding';
import { describeRef, type LineRef } from '../text/line-id';
import { numbersOf, type Span } from '../text/lines';
import { spliceLines } from '../text/splice-lines';
import { resolveInsertion, resolveRange, checkId } from './ranges';
import { requireText, type OpenFile } from './change';
import type { Edits } from './edits';

export function extractLinesTool(edits: Edits): Tool {
  return builtinTool({
    name: 'extract_lines',
    group: 'files',
    description:
      'Copies lines of one file into another, or into the same one, without retyping them. The source stays as it is. ' +
      'A missing destination is created. Either file may be on an SSH host. The result is a diff with fresh ids.',
    annotations: { title: 'Copy lines', readOnlyHint: false, destructiveHint: false },
    input: strictObject({
      from_path: pathArgument('The file to copy from.'),
      from_start: lineArgument('The first line to copy, as an id or a number. Negative counts from the end.'),
      from_end: lineArgument('The last line to copy, if it is not the first.').optional(),
      append_path: pathArgument('The file to copy into.'),
      append_line: anchorArgument('The id of the line to insert after, 0 for the top, or -1 for the end.'),
    }),
    prepare({ from_path, from_start: start, from_end: end = start, append_path, append_line }, session) {
      const transform = (file: OpenFile, source: OpenFile) => {
        requireText(source);
        const copied = spanToCopy(source, start, end);
        if (file.target.kind === 'file' || append_line.tag !== undefined) requireText(file);
        const span = resolveInsertion(file, append_line);
        if (source !== file) requireSameEncoding(file.lines.bytes, source.lines.slice(copied));
        // Copied lines take the destination's line endings, unless it has none yet.
        if (file.lines.count === 0)
          return { content: Buffer.concat([file.lines.bytes, source.lines.slice(copied)]) };
        const content = numbersOf(copied).map((line) => source.lines.text(line));
        return { content: spliceLines(file.lines, [{ span, content }]) };
      };
      const verb = `copy lines ${describeRef(start)} to ${describeRef(end)} of`;
      return edits.prepare({ verb, path: append_path, sourcePath: from_path, transform }, session);
    },
  });
}

function spanToCopy(source: OpenFile, start: LineRef, end: LineRef): Span {
  if (start.tag !== undefined && end.tag !== undefined) return resolveRange(source, start, end, 'copy');
  for (const ref of [start, end]) if (ref.tag !== undefined) checkId(source, ref);
  const { count } = source.lines;
  const absolute = ({ line }: LineRef) => (line < 0 ? count + 1 + line : line);
  const [first, last] = [absolute(start), absolute(end)];
  if (first >= 1 && first <= last && last <= count) return { first, last };
  throw new FileError(
    `${source.target.shown} has ${plainCount(count, 'line')}, so ${describeRef(start)} to ${describeRef(end)} is no range of it. ` +
      'Correct from_start or from_end.',
  );
}
