import { sha256 } from '../text/sha256';
import { canonicalText } from './canonical';
import { roundNumbers } from './exact-number';

/** The SHA-256 of a string, or of any other value's canonical JSON (RFC 8785), where every number is a double. */
export function digestOf(value: unknown): string {
  return sha256(typeof value === 'string' ? value : canonicalText(roundNumbers(value)));
}
