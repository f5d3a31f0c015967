import type { Writable } from 'node:stream';
import { stringifyJson } from '../json/exact-number';
import { isJson } from '../json/values';
import { writeLine } from './framing';

const ITEMS_AT_ONCE = 1000;

/** Writes a message as a line. Its long lists go in pieces, since one whole text would be copied twice. */
export function writeMessage(stream: Writable, message: unknown): void {
  if (!hasLongList(message)) return writeLine(stream, stringifyJson(message));
  writePieces(message, (text) => stream.write(Buffer.from(text)));
  stream.write('\n');
}

function hasLongList(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > ITEMS_AT_ONCE;
  return isJson(value) && Object.values(value).some(hasLongList);
}

function writePieces(value: unknown, write: (text: string) => void): void {
  if (!hasLongList(value)) return write(stringifyJson(value));
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at += ITEMS_AT_ONCE)
      write(`${at === 0 ? '[' : ','}${stringifyJson(value.slice(at, at + ITEMS_AT_ONCE)).slice(1, -1)}`);
    return write(']');
  }
  const members = Object.entries(value as object).filter(([, member]) => member !== undefined);
  members.forEach(([key, member], index) => {
    write(`${index === 0 ? '{' : ','}${JSON.stringify(key)}:`);
    writePieces(member, write);
  });
  write('}');
}
