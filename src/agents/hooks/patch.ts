import type { NativeEffect, NativeFileEdit, NativeReplacement } from '../../contracts/native';
import { NOT_UNDERSTOOD } from './fields';

const FILE_HEADER = /^[ \t]*\*\*\* (Add|Update|Delete) File: (.*)$/gm;
const MOVE = /^[ \t]*\*\*\* Move to: (.*)$/m;

/** The lines of a hunk that have one of these marks, without the mark. */
function side(lines: readonly string[], marks: string): string {
  return lines.flatMap((line) => (marks.includes(line[0] ?? ' ') ? `${line.slice(1)}\n` : [])).join('');
}

function replacementsIn(body: string): NativeReplacement[] {
  return body
    .split(/^@@.*\n?/m)
    .map((hunk) => hunk.replace(/\n$/, '').split('\n'))
    .map((lines) => ({ old: side(lines, ' -'), new: side(lines, ' +') }))
    .filter((hunk) => hunk.old !== hunk.new);
}

/** What a patch in the format of OpenAI's `apply_patch` does. Several agents have that tool. */
export function patchEffect(patch: string): NativeEffect {
  const text = patch.replaceAll('\r\n', '\n');
  const headers = [...text.matchAll(FILE_HEADER)];
  const files = headers.flatMap((header, at): NativeFileEdit[] => {
    const [line, verb, named = ''] = header;
    const path = named.trim();
    const body = text.slice(header.index + line.length + 1, headers[at + 1]?.index);
    const movedTo = MOVE.exec(body)?.[1]?.trim();
    if (movedTo !== undefined) return [{ path }, { path: movedTo }];
    const lines = body.replace(/^\*\*\* End (Patch|of File)\s*/gm, '');
    if (verb === 'Add') return [{ path, content: side(lines.split('\n'), '+') }];
    return [verb === 'Update' ? { path, replacements: replacementsIn(lines) } : { path }];
  });
  return files.length > 0 ? { kind: 'edit', files } : NOT_UNDERSTOOD;
}
