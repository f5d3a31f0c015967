import * as z from 'zod';
import { builtinTool } from '../../builtin';
import type { Tool } from '../../../contracts/tool';
import { anchorArgument, strictObject, lineArgument, pathArgument } from '../arguments';
import { requireEncodable } from '../text/encoding';
import { splitContent } from '../text/lines';
import { spliceLines, type LineSplice } from '../text/splice-lines';
import { resolveInsertion, resolveRange } from './ranges';
import { refusePastedIds, requireText, type OpenFile } from './change';
import type { Edits } from './edits';

const MOST_OPERATIONS = 50;

const operationSchema = strictObject({
  operation: z.enum(['insert', 'replace']),
  start: anchorArgument(
    'replace: the id of the first line. insert: the id to insert after, 0 for the top, or -1 for the end.',
  ),
  end: lineArgument('replace: the id of the last line, if it is not the first.').optional(),
  content: z.string().describe('The new lines, without ids. Replacing with "" deletes lines.'),
}).refine(({ operation, start, end = start }) => operation === 'insert' || (start.tag && end.tag), {
  message: 'replace takes line ids as view shows them, such as "12:a3f0", not bare numbers',
});

type Operation = z.output<typeof operationSchema>;

/** Some models send null for what they leave out. */
function withoutNullEnd(given: unknown): unknown {
  const isNull = typeof given === 'object' && given !== null && 'end' in given && given.end === null;
  return isNull ? { ...given, end: undefined } : given;
}

export function batchEditTool(edits: Edits): Tool {
  return builtinTool({
    name: 'batch_edit',
    group: 'files',
    description:
      `Inserts and replaces lines of one file, by their ids from view: up to ${MOST_OPERATIONS} operations, all or none. ` +
      'Every id refers to the file as it is before the call, and ranges cannot overlap. ' +
      'A range that has changed since you viewed it is refused. The result is a diff with fresh ids.',
    annotations: { title: 'Edit lines', readOnlyHint: false, destructiveHint: true },
    input: strictObject({
      path: pathArgument('The file: relative to the workdir, absolute, or ssh://[user@]host[:port]/path.'),
      operations: z.array(z.preprocess(withoutNullEnd, operationSchema)).min(1).max(MOST_OPERATIONS),
    }),
    prepare({ path, operations }, session) {
      const transform = (file: OpenFile) => {
        requireText(file);
        const splices = operations.map((operation) => spliceOf(file, operation));
        return { content: spliceLines(file.lines, splices) };
      };
      return edits.prepare({ verb: 'batch_edit', path, transform }, session);
    },
  });
}

function spliceOf(file: OpenFile, { operation, start, end = start, content }: Operation): LineSplice {
  refusePastedIds(file, 'content', content);
  requireEncodable(file.lines.bytes, 'content', content);
  // Inserting no lines would be no edit, so "" is a blank line there.
  if (operation === 'insert')
    return { span: resolveInsertion(file, start), content: splitContent(content || '\n') };
  return { span: resolveRange(file, start, end), content: splitContent(content) };
}
