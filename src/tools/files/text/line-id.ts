import { crc32 } from 'node:zlib';

/** A line as an agent names it: by id, or by number alone where that is safe. */
export interface LineRef {
  readonly line: number;
  readonly tag?: string;
}

/** All 32 bits are compared with what a session saw. An id shows 16 of them. */
export function hashLine(text: Buffer): number {
  return crc32(text) | 0;
}

export function tagOf(hash: number): string {
  return (hash & 0xffff).toString(16).padStart(4, '0');
}

export function lineId(line: number, hash: number): string {
  return `${line}:${tagOf(hash)}`;
}

export function describeRef({ line, tag }: LineRef): string {
  return tag === undefined ? String(line) : `${line}:${tag}`;
}

/** Reads a number, a number in a string, or an id, which may still have its `|text` attached. */
export function parseLineRef(given: string | number): LineRef | undefined {
  const text = String(given).trim();
  if (/^(0|-?[1-9]\d{0,14})$/.test(text)) return { line: Number(text) };
  const [, line, tag] = /^([1-9]\d{0,14}):([\da-f]{4})(?:\||$)/i.exec(text) ?? [];
  return tag === undefined ? undefined : { line: Number(line), tag: tag.toLowerCase() };
}

/** Whether every line of some text begins with an id, as when it was pasted from a view. */
export function hasIdPrefixes(text: string): boolean {
  return text
    .replace(/\n$/, '')
    .split('\n')
    .every((line) => /^\d+:[\da-f]{4}\|/.test(line));
}
