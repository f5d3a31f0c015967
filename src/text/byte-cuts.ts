const LONGEST_CHARACTER = 4;

const continues = (byte = 0) => (byte & 0xc0) === 0x80;

/** The first index at or after `index` that does not split a UTF-8 character. */
export function boundaryAfter(bytes: Buffer, index: number): number {
  let at = index;
  while (at < index + LONGEST_CHARACTER - 1 && continues(bytes[at])) at++;
  return at;
}

/** The last index at or before `index` that does not split a UTF-8 character. */
export function boundaryBefore(bytes: Buffer, index: number): number {
  let at = index;
  while (at > Math.max(0, index - LONGEST_CHARACTER + 1) && continues(bytes[at])) at--;
  return at;
}

export function firstBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  return bytes.toString('utf8', 0, boundaryBefore(bytes, Math.max(0, maxBytes)));
}

export function lastBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  return bytes.toString('utf8', boundaryAfter(bytes, Math.max(0, bytes.length - maxBytes)));
}
