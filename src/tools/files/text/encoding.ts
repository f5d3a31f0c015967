import { isAscii, isUtf8 } from 'node:buffer';
import { FileError } from '../file-error';

// Edits work on bytes, and new text is UTF-8. In any other file, only ASCII means the same to both sides.

const CONVERT =
  'Ask the user whether to convert the file to UTF-8 (iconv), or edit it with a command that knows its encoding.';

export function notUtf8(why: string): FileError {
  return new FileError(`The file is not UTF-8, and ${why}. ${CONVERT}`);
}

/** Throws unless the text, as an agent sent it, can be put into this file or looked for in it. */
export function requireEncodable(file: Buffer, argument: string, text: string): void {
  if (/^(fffe|feff)/.test(file.toString('hex', 0, 2))) throw notUtf8('looks like UTF-16');
  // Between its escapes, every ASCII byte is half of a character.
  if (file.includes('\x1b$B') && isAscii(file)) throw notUtf8('looks like ISO-2022-JP');
  // U+FFFD has a message of its own, in `checkNothingIsLost`.
  const foreign = /[^\0-\x7f\uFFFD]/u.exec(text)?.[0];
  if (foreign && !isUtf8(file))
    throw notUtf8(`${argument} has "${foreign}", which is written differently in its encoding`);
}

/** Throws if copying lines from another file would put two encodings into this one. */
export function requireSameEncoding(file: Buffer, copied: Buffer): void {
  if (isAscii(file) || isAscii(copied) || (isUtf8(file) && isUtf8(copied))) return;
  if (!isUtf8(file)) throw notUtf8('the copied lines may be in another encoding');
  throw new FileError('The copied lines are not UTF-8, and this file is. Convert them first, with iconv.');
}

/** In Shift JIS, GBK, GB 18030 and Big5, a digit, letter or sign after a high byte may belong to that character. */
export function mayBeTrailByte(bytes: Buffer, offset: number): boolean {
  const [before = 0, byte = 0] = [bytes[offset - 1], bytes[offset]];
  return before > 0x80 && ((byte >= 0x30 && byte <= 0x39) || (byte >= 0x40 && byte <= 0x7e));
}
