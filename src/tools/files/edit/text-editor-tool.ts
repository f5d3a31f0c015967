import * as z from 'zod';
import { builtinTool } from '../../builtin';
import { Refusal, type Tool } from '../../../contracts/tool';
import { strictObject, pathArgument } from '../arguments';
import { FileError } from '../file-error';
import { wrongKind } from '../locator';
import { requireEncodable } from '../text/encoding';
import { replaceText } from '../text/replace-text';
import { checkSize, refusePastedIds, requireText, type OpenFile, type NewContent } from './change';
import type { EditRequest, Edits } from './edits';
import { undoContent, type UndoCopies } from './undo-copies';

const input = strictObject({
  command: z.enum(['create', 'str_replace', 'delete', 'undo_edit']),
  path: pathArgument('The file: relative to the workdir, absolute, or ssh://[user@]host[:port]/path.'),
  content: z.string().optional().describe('For create: the whole text of the new file.'),
  old_text: z
    .string()
    .optional()
    .describe('For str_replace: the exact text to find, without N:hash| prefixes.'),
  new_text: z.string().optional().describe('For str_replace: what takes its place. Empty removes it.'),
  replace_all: z
    .boolean()
    .optional()
    .describe('For str_replace: replaces every match, not just a unique one.'),
});

export function textEditorTool(edits: Edits, copies: UndoCopies): Tool {
  function transformOf(args: z.output<typeof input>, sessionId: string): EditRequest['transform'] {
    const { command, content, old_text: oldText, new_text: newText, replace_all: all = false } = args;
    switch (command) {
      case 'create':
        if (content === undefined) throw new Refusal('create needs content. Give "" for an empty file.');
        if (/[\\/]$/.test(args.path)) {
          throw new Refusal(
            'create makes a file, and this path names a folder. Name a file in it: its folders are made too.',
          );
        }
        return (file) => create(file, content);
      case 'str_replace':
        if (!oldText || newText === undefined) {
          throw new Refusal('str_replace needs old_text, which cannot be empty, and new_text, which can.');
        }
        return async (file) => {
          requireText(file);
          requireEncodable(file.lines.bytes, 'old_text', oldText);
          requireEncodable(file.lines.bytes, 'new_text', newText);
          const replaced = await replaceText(file.address, file.lines, {
            oldText,
            newText,
            all,
            checkSize: (bytes) => checkSize(file, bytes),
          });
          refusePastedIds(file, 'new_text', newText);
          return { content: replaced };
        };
      case 'delete':
        return remove;
      case 'undo_edit':
        return (file) => {
          const copy = copies.latest(file.address, sessionId);
          if (!copy) throw new FileError(`There is no edit of ${file.target.shown} left to undo.`);
          return undoContent(file, copy);
        };
    }
  }

  return builtinTool({
    name: 'text_editor',
    group: 'files',
    description:
      'Changes one file. create makes a new file, and its folders. str_replace replaces old_text, which must ' +
      'match exactly once unless replace_all is set. delete removes a file. undo_edit takes back the last edit ' +
      'of a file, made by any file tool. The result is a diff with fresh line ids.',
    annotations: { title: 'Edit a file', readOnlyHint: false, destructiveHint: true },
    input,
    prepare: (args, session) =>
      edits.prepare(
        { verb: args.command, path: args.path, transform: transformOf(args, session.id) },
        session,
      ),
  });
}

function create({ target }: OpenFile, content: string): NewContent {
  if (target.kind === 'missing') return { content: Buffer.from(content) };
  throw new FileError(
    `${target.shown} already exists. Change it with str_replace or batch_edit, or delete it first.`,
  );
}

function remove({ target }: OpenFile): NewContent {
  if (target.isLink) {
    throw new FileError(
      `${target.named} is a symlink to ${target.address}. Name that file to delete it, or remove the link with shell.`,
    );
  }
  if (target.kind !== 'file') throw wrongKind(target);
  return { content: null };
}
