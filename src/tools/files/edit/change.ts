import { isUtf8 } from 'node:buffer';
import { MASK } from '../../../secrets/redaction';
import { FileError } from '../file-error';
import { describeBinary, wrongKind, type Target } from '../locator';
import { hunksBetween, type Hunk } from '../text/hunks';
import { isBinary, Lines } from '../text/lines';
import type { ViewedFile } from './ranges';

/** A file as an edit finds it. One that does not exist has no lines. */
export interface OpenFile extends ViewedFile {
  readonly target: Target;
  /** The most that it may be made to hold. */
  readonly maxBytes: number;
}

/** The content that an edit asks for, before it is checked. */
export interface NewContent {
  /** Null deletes the file. */
  readonly content: Buffer | null;
  /** For an undo: the call that it takes back, and the mode that the file had. */
  readonly restores?: { readonly callId: string; readonly mode: number | undefined };
}

/** An edit that has passed its checks, with both sides of its diff. */
export interface PlannedChange extends NewContent {
  readonly target: Target;
  /** Null if the file did not exist. */
  readonly original: Buffer | null;
  readonly before: Lines;
  readonly after: Lines;
  readonly hunks: readonly Hunk[];
}

export function requireText({ target, lines }: OpenFile): void {
  if (target.kind !== 'file') throw wrongKind(target);
  if (isBinary(lines.bytes)) throw new FileError(describeBinary(target, lines.bytes));
}

/** A line that starts with a true id of this very file was pasted from a view, prefix and all. */
export function refusePastedIds({ lines }: OpenFile, argument: string, text: string): void {
  for (const [, id, line] of text.matchAll(/^[ +]?(([1-9]\d*):[\da-f]{4})\|/gm)) {
    if (Number(line) <= lines.count && lines.id(Number(line)) === id) {
      throw new FileError(
        `${argument} has a line that starts with the id ${id}. Leave the N:hash| prefixes out of it.`,
      );
    }
  }
}

export function changeOf(file: OpenFile, wanted: NewContent): PlannedChange {
  const { target, lines: before } = file;
  if (target.isUnsaved())
    throw new FileError(
      `${target.shown} has unsaved changes in the editor. Ask the user to save or revert it.`,
    );
  const { content } = wanted;
  const original = target.kind === 'file' ? before.bytes : null;
  if (content && !wanted.restores) {
    checkSize(file, content.length);
    if (original?.equals(content))
      throw new FileError(
        `${target.shown} already reads as this edit would leave it, so there is nothing to do.`,
      );
    checkNothingIsLost(before.bytes, content);
  }
  const after = new Lines(content ?? Buffer.alloc(0));
  return { ...wanted, target, original, before, after, hunks: hunksBetween(before, after) };
}

export function checkSize({ target, maxBytes }: OpenFile, bytes: number): void {
  if (bytes > maxBytes) throw fileTooLarge(`${target.shown} would be`, bytes, maxBytes);
}

export function fileTooLarge(subject: string, size: number, maxBytes: number): FileError {
  return new FileError(
    `${subject} ${size} bytes, and the file tools change at most ${maxBytes} (limits.editableFileBytes). Use shell.`,
  );
}

/** An agent sees a mask for a secret, and U+FFFD for invalid UTF-8. Writing either back would lose data. */
function checkNothingIsLost(before: Buffer, after: Buffer): void {
  const adds = (text: string) => occurrences(after, text) > occurrences(before, text);
  if (adds(MASK)) {
    throw new FileError(
      'The new text holds the mask that Callkeeper shows in place of a secret, not the secret. ' +
        'Edit around that value, with str_replace.',
    );
  }
  if (adds('\uFFFD') && !isUtf8(before)) {
    throw new FileError(
      'The new text holds \uFFFD, which is only how bytes of this file that are not UTF-8 were shown. ' +
        'Edit around them, with str_replace.',
    );
  }
}

function occurrences(bytes: Buffer, text: string): number {
  let count = 0;
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text, at + 1)) count++;
  return count;
}

/** Whether two changes take out and put in the same lines, wherever in the file those now are. */
export function isSameChange(a: PlannedChange, b: PlannedChange): boolean {
  if (a.before.bytes.equals(b.before.bytes)) return a.after.bytes.equals(b.after.bytes);
  const texts = (lines: Lines, span: Hunk['added']) =>
    lines
      .slice(span)
      .toString('latin1')
      .replace(/\r?\n$/, '');
  const gist = ({ before, after, hunks }: PlannedChange) =>
    JSON.stringify(hunks.map(({ removed, added }) => [texts(before, removed), texts(after, added)]));
  return gist(a) === gist(b);
}

export function kindOf({ original, content }: PlannedChange): 'created' | 'edited' | 'deleted' {
  return content === null ? 'deleted' : original === null ? 'created' : 'edited';
}
