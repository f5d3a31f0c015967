// Git's format for a binary file in a patch.
import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const BASE_85 = `0123456789${LETTERS}!#$%&()*+-;<=>?@^_\`{|}~`;

const objectId = (bytes: Buffer | null) =>
  bytes ? createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex') : '0'.repeat(40);

/** Null stands for a side with no file. */
export const indexLine = (before: Buffer | null, after: Buffer | null) =>
  `index ${objectId(before)}..${objectId(after)}`;

/** Each line has a letter for its number of bytes, and then five digits for every four of them. */
export function binaryPatch(content: Buffer): string {
  const packed = deflateSync(content);
  const lines = ['GIT binary patch', `literal ${content.length}`];
  for (let start = 0; start < packed.length; start += LETTERS.length) {
    const bytes = packed.subarray(start, start + LETTERS.length);
    const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
    let line = LETTERS.charAt(bytes.length - 1);
    for (let at = 0; at < padded.length; at += 4)
      for (let power = 4; power >= 0; power--)
        line += BASE_85.charAt(Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85);
    lines.push(line);
  }
  return `${lines.join('\n')}\n`;
}
