import { isAscii, isUtf8 } from 'node:buffer';
import { FileError } from '../file-error';

// Edits work on bytes, and new text is UTF-8. In any other file, only ASCII means the same to both sides.

const CONVERT =
  'Ask the user whether to convert the file to UTF-8 (iconv), or edit it with a command that knows its encoding.';

const ISO_2022 = [
  ['\x1b$B', 'ISO-2022-JP'],
  ['\x1b$@', 'ISO-2022-JP'],
  ['\x1b$)C', 'ISO-2022-KR'],
  ['\x1b$)A', 'ISO-2022-CN'],
] as const;

/** As far as a browser looks for one. */
const DECLARATION_BYTES = 1024;
/** Those of XML, HTML, CSS, and Python and Ruby (PEP 263). */
const DECLARATIONS = [
  /^<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)/,
  /^\s*<(?:!doctype|html)[^]*?<meta[^>]*charset\s*=\s*["']?([\w.-]+)/i,
  /^@charset "([\w.-]+)/,
  /^(?:#.*\r?\n)?#[ \t]*(?:-\*-.*?|vim:.*?file|)(?:en)?coding[:=][ \t]*([\w.-]+)/,
];

export function notUtf8(why: string): FileError {
  return new FileError(`The file is not UTF-8, and ${why}. ${CONVERT}`);
}

/** Throws unless the text, as an agent sent it, can be put into this file or looked for in it. */
export function requireEncodable(file: Buffer, argument: string, text: string): void {
  if (/^(fffe|feff)/.test(file.toString('hex', 0, 2))) throw notUtf8('looks like UTF-16');
  // Between its escapes, every ASCII byte is half of a character.
  const [, escaped] = ISO_2022.find(([escape]) => file.includes(escape)) ?? [];
  if (escaped && isAscii(file)) throw notUtf8(`looks like ${escaped}`);
  // U+FFFD has a message of its own, in `checkNothingIsLost`.
  const foreign = /[^\0-\x7f\uFFFD]/u.exec(text)?.[0];
  if (foreign && !isUtf8(file))
    throw notUtf8(`${argument} has "${foreign}", which is written differently in its encoding`);
  const declared = foreign && isAscii(file) && declaredEncoding(file);
  if (declared) {
    throw new FileError(
      `The file declares the encoding ${declared}, and ${argument} has "${foreign}", which would be written as UTF-8. ` +
        'Write it as an escape, or ask the user whether to change the declaration to UTF-8 first.',
    );
  }
}

/** The encoding other than UTF-8 that a file says it has. */
function declaredEncoding(file: Buffer): string | undefined {
  const start = file.toString('latin1', 0, DECLARATION_BYTES);
  const name = DECLARATIONS.map((pattern) => pattern.exec(start)?.[1]).find(Boolean);
  return name && !/^utf[-_]?8/i.test(name) ? name : undefined;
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
