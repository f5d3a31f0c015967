import { isDeepStrictEqual } from 'node:util';
import { Unrunnable } from './template';
import { digestOf } from '../json/digest';
import { tryParseJson } from '../json/values';

/** What a verifier that ran has found. It passed if there is neither a fault nor a doubt. */
export interface Finding {
  /** A fixed phrase of ours, never text that the verifier saw. */
  fault?: string;
  /** Why it is no evidence either way. Also a fixed phrase. */
  doubt?: string;
  digest?: string;
  /** How often the expected text occurs. */
  matches?: number;
  /** A file's stamp. */
  stamp?: string;
  /** The latest time at which a file or a page can have been changed. */
  changedAt?: number;
  /** The file, address or command. It is content, and stays out of the evidence. */
  lookedAt?: string;
}

export interface SeenText {
  text: string;
  /** The output budget ran out before the text did. */
  cut: boolean;
  /** A tool's structured content. */
  structured?: unknown;
}

/** JSON escapes quotes, line ends and often accents, so its strings are searched as they read. */
function occurrences(json: unknown, text: string): number {
  if (typeof json === 'object' && json !== null)
    return Object.values(json).reduce((sum: number, item) => sum + occurrences(item, text), 0);
  return typeof json === 'string' || typeof json === 'number' ? String(json).split(text).length - 1 : 0;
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
  if (contains === undefined) return { digest };
  const matches = occurrences(readings, contains);
  // In output that is cut, a match that was there before may only have moved into view.
  if (matches > 0) return { digest, matches: cut ? undefined : matches };
  if (cut) throw new Unrunnable('its output passed limits.verifierBytes before the expected text');
  return { fault: "the verifier's output lacks the expected text", digest };
}
