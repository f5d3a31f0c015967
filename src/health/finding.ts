import { isDeepStrictEqual } from 'node:util';
import { Unrunnable } from './template';
import { digestOf } from '../json/digest';
import { tryParseJson } from '../json/values';

/** What a verifier that ran has found. It passed if there is no fault. */
export interface Finding {
  /** A fixed phrase of ours, never text that the verifier saw. */
  fault?: string;
  digest?: string;
}

export interface SeenText {
  text: string;
  /** The output budget ran out before the text did. */
  cut: boolean;
  /** A tool's structured content. */
  structured?: unknown;
}

/** JSON escapes quotes, line ends and often accents, so its strings are searched as they read. */
function holds(json: unknown, text: string): boolean {
  if (typeof json === 'object' && json !== null) return Object.values(json).some((item) => holds(item, text));
  return (typeof json === 'string' || typeof json === 'number') && String(json).includes(text);
}

export function findInText(
  { text, cut, structured }: SeenText,
  { contains, equals }: { contains?: string; equals?: unknown },
): Finding {
  const digest = digestOf(text);
  const readings = [text, tryParseJson(text), structured];
  const isExpected = (reading: unknown) =>
    typeof equals === 'string' && typeof reading === 'string'
      ? reading.trim() === equals.trim()
      : isDeepStrictEqual(reading, equals);
  if (equals !== undefined && !(cut ? [structured] : readings).some(isExpected))
    return { fault: "the verifier's output is not the expected value", digest };
  if (contains === undefined || holds(readings, contains)) return { digest };
  if (cut) throw new Unrunnable('its output passed limits.verifierBytes before the expected text');
  return { fault: "the verifier's output lacks the expected text", digest };
}
