import { ExactNumber } from './exact-number';

const CHUNK_CHARACTERS = 16 * 1024;

/**
 * Writes a value's canonical JSON (RFC 8785) in chunks, so that a large one can be hashed without a copy.
 * It goes beyond the RFC for what that cannot express: half a surrogate pair is escaped, and a number that
 * no double holds keeps its digits.
 */
export function writeCanonical(root: unknown, write: (chunk: string) => void): void {
  let chunk = '';
  function add(value: unknown): void {
    if (typeof value !== 'object' || value === null) {
      chunk += JSON.stringify(value) ?? 'null';
    } else if (value instanceof ExactNumber) {
      chunk += canonicalNumber(value);
    } else if (Array.isArray(value)) {
      chunk += '[';
      value.forEach((item, index) => {
        if (index > 0) chunk += ',';
        add(item);
      });
      chunk += ']';
    } else {
      const members = value as Record<string, unknown>;
      const keys = Object.keys(members).filter((key) => members[key] !== undefined);
      chunk += '{';
      keys.sort().forEach((key, index) => {
        chunk += `${index > 0 ? ',' : ''}${JSON.stringify(key)}:`;
        add(members[key]);
      });
      chunk += '}';
    }
    if (chunk.length < CHUNK_CHARACTERS) return;
    write(chunk);
    chunk = '';
  }
  add(root);
  write(chunk);
}

/** Equal values give equal text, whatever the order of their keys and the spelling of their numbers. */
export function canonicalText(value: unknown): string {
  let text = '';
  writeCanonical(value, (chunk) => (text += chunk));
  return text;
}

export function isSameJson(one: unknown, other: unknown): boolean {
  return canonicalText(one) === canonicalText(other);
}

function canonicalNumber(number: ExactNumber): string {
  const [exact, double] = [scientific(number.toString()), number.valueOf()];
  return Number.isFinite(double) && scientific(String(double)) === exact ? String(double) : exact;
}

/** One spelling for each decimal value: its significant digits, and a power of ten. */
function scientific(text: string): string {
  const [, sign = '', whole = '', fraction = '', exponent = '0'] =
    /^(-?)(\d+)(?:\.(\d+))?(?:e([-+]?\d+))?$/i.exec(text) ?? [];
  const digits = (whole + fraction).replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  if (end === 0) return '0';
  const power = Number(exponent) - fraction.length + digits.length - end;
  return Number.isSafeInteger(power) ? `${sign}${digits.slice(0, end)}e${power}` : text;
}
