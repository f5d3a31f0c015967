import { ExactNumber } from './exact-number';

const [QUOTE, BACKSLASH, COMMA, MINUS, ZERO, NINE] = [0x22, 0x5c, 0x2c, 0x2d, 0x30, 0x39];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const NUMBER = /[-+.\deE]+/y;
/** A double holds every integer of this many digits. */
const SAFE_DIGITS = 15;
/** Twice the depth at which a message is refused. It bounds the scan's memory. */
const DEEPEST = 1000;

type Members = Record<string | number, unknown>;

/** An array or object that the scan is inside. */
interface Level {
  readonly parent: Level | undefined;
  readonly isArray: boolean;
  /** The current item's index, or the offset of the current member's key: -1 until the scan reaches it. */
  position: number;
  /** Its parsed value, looked up when a number in it first needs replacing. */
  members?: Members;
}

/**
 * `JSON.parse`, but a number that a double would not write back the same is an `ExactNumber`. The native
 * parser builds the value, several times faster than a lossless one in JavaScript. A scan of the text,
 * which is then known to be valid, finds those numbers and replaces them.
 */
export function parseJson(text: string): unknown {
  const root = { 0: JSON.parse(text) as unknown };
  let level: Level = { parent: undefined, isArray: true, position: 0, members: root };
  let depth = 0;
  for (let at = 0; at < text.length && depth <= DEEPEST; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      if (level.position === -1) level.position = at;
      at = closingQuote(text, at);
    } else if (code === COMMA) {
      level.position = level.isArray ? level.position + 1 : -1;
    } else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      level = { parent: level, isArray: code === OPEN_ARRAY, position: code === OPEN_ARRAY ? 0 : -1 };
      depth++;
    } else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) {
      level = level.parent ?? level;
      depth--;
    } else if (code === MINUS || isDigit(code)) {
      at = restoreNumber(text, at, level) - 1;
    }
  }
  return root[0];
}

const isDigit = (code: number) => code >= ZERO && code <= NINE;

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); ; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
}

/** Returns the offset at which the number ends. */
function restoreNumber(text: string, start: number, level: Level): number {
  NUMBER.lastIndex = start;
  NUMBER.test(text);
  const end = NUMBER.lastIndex;
  let digitsEnd = start;
  while (isDigit(text.charCodeAt(digitsEnd))) digitsEnd++;
  if (digitsEnd === end && end - start <= SAFE_DIGITS) return end;

  const written = text.slice(start, end);
  const rounded = Number(written);
  if (String(rounded) === written) return end;
  const [members, key] = [membersOf(text, level), keyOf(text, level)];
  // It differs if a later member has the same key, and has taken its place. The copy through a buffer
  // is because a slice would keep the whole text in memory.
  if (Object.is(members[key], rounded)) members[key] = new ExactNumber(Buffer.from(written).toString());
  return end;
}

function keyOf(text: string, { isArray, position }: Level): string | number {
  return isArray ? position : (JSON.parse(text.slice(position, closingQuote(text, position) + 1)) as string);
}

function membersOf(text: string, level: Level): Members {
  const { members, parent } = level;
  if (members || !parent) return members ?? {};
  const [outer, key] = [membersOf(text, parent), keyOf(text, parent)];
  const value = Object.hasOwn(outer, key) ? outer[key] : undefined;
  const isSameKind = typeof value === 'object' && value !== null && Array.isArray(value) === level.isArray;
  return (level.members = isSameKind ? (value as Members) : {});
}
