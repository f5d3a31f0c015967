import * as z from 'zod';
import { succeeded } from '../../../contracts/results';
import { builtinTool } from '../../builtin';
import type { Session } from '../../../contracts/session';
import type { Action, Tool } from '../../../contracts/tool';
import { strictObject, lineArgument, pathArgument } from '../arguments';
import { describeBinary, wrongKind, type Locator, type Target } from '../locator';
import { readAction, refuse } from '../outcome';
import { ResultBuilder } from '../result-builder';
import { isBinary } from '../text/lines';
import { parseGlobs } from './globs';
import { listFolder } from './list-folder';
import { countsFromEnd, openReader, readFile, spanOf } from './read-file';
import { FolderScope, type Filters } from './scope';
import { searchFile, searchFolder, type Search } from './search';
import type { Config } from '../../../config/schema/config';
import type { SeenLinesStore } from '../seen-lines-store';
import type { Boundaries } from '../boundaries';

const input = strictObject({
  path: pathArgument(
    'A file or folder: relative to the workdir, absolute, or ssh://[user@]host[:port]/path.',
  ),
  start: lineArgument(
    'The first line of a file, as a number or id. Negative counts from the end.',
  ).optional(),
  end: lineArgument('The last line, included. -1 is the last of the file.').optional(),
  pattern: z
    .string()
    .max(4096)
    .optional()
    .describe('Globs for the files of a folder, joined by |. A leading ! excludes: "*.{ts,js}|!test/**".'),
  content: z
    .string()
    .max(4096)
    .refine((text) => !/[\n\0]/.test(text), 'must be one line, since a search goes line by line')
    .optional()
    .describe('Text to search for, exact and case-sensitive unless regex is set.'),
  regex: z.boolean().optional().describe('Takes content as a regular expression. (?i) ignores case.'),
  context: z.int().min(0).max(100).optional().describe('Lines to show around each match.'),
  max_depth: z
    .int()
    .min(1)
    .max(1000)
    .optional()
    .describe("Levels of a folder to cover. 1 is the folder's own entries."),
  include_hidden: z.boolean().optional().describe('Also covers names that start with a dot.'),
});

type Input = z.output<typeof input>;

interface ViewOptions {
  readonly config: () => Config;
  readonly locator: Locator;
  readonly boundaries: Boundaries;
  readonly seenLines: SeenLinesStore;
}

export function viewTool({ config, locator, boundaries, seenLines }: ViewOptions): Tool {
  async function prepare(args: Input, session: Session): Promise<Action> {
    const pattern = args.pattern ? { text: args.pattern, globs: parseGlobs(args.pattern) } : undefined;
    const filters = { pattern, depth: args.max_depth, hidden: args.include_hidden ?? false };
    const path = await locator.claim(args.path, session, 'read');
    const action = readAction(path, `view ${args.path}`, async (target, signal) => ({
      ...succeeded(await view(target, args, filters, session, signal)),
      bounded: true,
    }));
    const search = args.content ? `, searched for ${JSON.stringify(args.content)}` : '';
    return { ...action, target: action.target + search };
  }

  async function view(target: Target, args: Input, filters: Filters, session: Session, signal: AbortSignal) {
    const { output, limits } = config();
    const builder = new ResultBuilder(output.resultTextBytes);
    const withSeenLines: Search['withSeenLines'] = (address, show) =>
      seenLines.update(session.id, address, show);
    const { content, regex = false, context = 0 } = args;
    const search = content ? { query: { text: content, regex }, context, withSeenLines } : undefined;

    if (target.kind === 'folder') {
      const scope = new FolderScope(target, filters, await boundaries.searchFilter(target, session), signal);
      await (search ? searchFolder(builder, scope, search) : listFolder(builder, scope));
      if (args.start ?? args.end) builder.note('start and end apply to a file, not to a folder.');
      return builder.toString();
    }
    if (target.kind !== 'file') throw wrongKind(target);

    const reader = await openReader(target);
    const { head } = reader;
    if (isBinary(head)) {
      builder.say(describeBinary(target, head));
    } else if (head.length === 0) {
      builder.say(`${target.shown} is empty: it has no lines.`);
    } else if (search) {
      const total = countsFromEnd(args) ? await reader.countLines() : undefined;
      await searchFile(builder, target, spanOf(args, total), search);
    } else {
      const render = await readFile(builder, target, reader, args, limits.editableFileBytes);
      withSeenLines(target.address, render);
    }
    if (target.isUnsaved()) builder.note('This is the file on disk. The editor has unsaved changes to it.');
    return builder.toString();
  }

  return builtinTool({
    name: 'view',
    group: 'files',
    description:
      'Reads a file or a range of it, lists a folder with line counts, or searches contents (give content). ' +
      'Lines are shown as N:hash|text, and N:hash is the id that batch_edit and extract_lines take. ' +
      'Folders are walked as .gitignore says; give pattern to find files by name.',
    annotations: { title: 'View', readOnlyHint: true },
    input,
    prepare: (args, session) => prepare(args, session).catch(refuse),
  });
}
