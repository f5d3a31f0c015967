import { orNothing } from '../errors/caught';
import { ExactNumber } from './exact-number';

/** A JSON object whose members have not been checked. */
export type Json = Record<string, unknown>;

/** Undefined if the text is not JSON. */
export function tryParseJson(text: string): unknown {
  return orNothing((): unknown => JSON.parse(text));
}

export function isJson(value: unknown): value is Json {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
  );
}

/** The value if it is an object, else an empty one, so that a lookup can go on. */
export function asJson(value: unknown): Json {
  return isJson(value) ? value : {};
}

/** Serializers in several languages write null for a field that is absent. */
export function withoutNulls(value: Json): Json {
  return Object.fromEntries(Object.entries(value).filter(([, member]) => member !== null));
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function asRequestId(value: unknown): string | number | undefined {
  return typeof value === 'string' || typeof value === 'number' ? value : undefined;
}

export function asStrings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

/** `JSON.parse` takes any depth, but masking and `JSON.stringify` run out of stack at a few thousand levels. */
export const DEEPEST_MESSAGE = 500;

export function isTooDeep(value: unknown, levelsLeft = DEEPEST_MESSAGE): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levelsLeft === 0) return !(value instanceof ExactNumber);
  if (Array.isArray(value)) return value.some((item) => isTooDeep(item, levelsLeft - 1));
  for (const key in value) if (isTooDeep((value as Json)[key], levelsLeft - 1)) return true;
  return false;
}

/** Whether any string or key in it has half of a surrogate pair. */
export function hasLoneSurrogate(value: unknown): boolean {
  if (typeof value === 'string') return /\p{Cs}/u.test(value);
  return (Array.isArray(value) ? value : Object.entries(asJson(value))).some(hasLoneSurrogate);
}
