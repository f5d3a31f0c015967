import canonicalize from 'canonicalize';
import { sha256 } from '../text/sha256';

/** The SHA-256 of a string, or of any other value's canonical JSON (RFC 8785). */
export function digestOf(value: unknown): string {
  return sha256(typeof value === 'string' ? value : (canonicalize(value) ?? ''));
}
