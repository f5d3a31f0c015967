import { escape as escapeForUrl } from 'node:querystring';
import { binaryField, capJson } from '../json/capping';
import {
  findTokens,
  LONGEST_TOKEN,
  type Stretch,
  TOKEN_OPENINGS,
  unfinishedTokenStart,
} from './token-shapes';

export const MASK = '[redacted by Callkeeper]';

/** Masking anything shorter would wreck ordinary text, and show the secret by doing so. */
const SHORTEST_SECRET = 4;

export interface RedactingStream {
  /** Returns what can be shown so far. Text that may be the start of a secret is held back. */
  write(text: string): string;
  end(): string;
}

/** Masks known secrets and common token shapes. It is synchronous, and linear in its input. */
export class Redactor {
  private cache: { secrets: readonly string[]; spellings: string[] } | undefined;

  constructor(private readonly secrets: () => readonly string[]) {}

  text(text: string): string {
    return masked(text, this.find(text, 0));
  }

  /** For text cut out of a longer one: also masks what is left of a known secret at either edge. */
  fragment(text: string): string {
    const edges = this.spellings().flatMap((secret): Stretch[] => [
      [0, overlap(secret, text)],
      [text.length - overlap(text, secret), text.length],
    ]);
    const telling = edges.filter(([start, end]) => end - start >= SHORTEST_SECRET);
    return masked(text, merged([...telling, ...this.find(text, 0)]));
  }

  value<Value>(json: Value): Value {
    return mapText(json, (text) => this.text(text)) as Value;
  }

  /** Masks known secrets only. What holds none is returned as it is, not copied. */
  known<Value>(json: Value): Value {
    if (this.spellings().length === 0) return json;
    return mapText(json, (text) => masked(text, merged(this.findKnown(text, 0)))) as Value;
  }

  /** Masks and caps JSON for a record. An MCP result keeps its shape, and the images that fit. */
  capped(json: unknown, maxBytes: number): { value: unknown; altered: boolean } {
    return capJson(json, maxBytes, (text, length) => {
      if (text.length <= length) return this.text(text);
      const stretches = this.find(text.slice(0, length + this.longest()), 0);
      return masked(
        text.slice(0, length),
        stretches.filter(([start]) => start < length),
      );
    });
  }

  stream(): RedactingStream {
    // Whether a token starts here can depend on the character before.
    let before = '';
    let held = '';
    const release = (chunk: string, isLast: boolean) => {
      const text = before + held + chunk;
      const stretches = this.find(text, before.length);
      const end = isLast ? text.length : Math.max(before.length, this.settledUpTo(text, stretches));
      const settled = stretches.filter(([start]) => start < end);
      const shown = masked(text.slice(0, end), settled).slice(before.length);
      [before, held] = [text.charAt(end - 1), text.slice(end)];
      return shown;
    };
    return { write: (chunk) => release(chunk, false), end: () => release('', true) };
  }

  /** How much of `text` is masked alike whatever follows it. */
  private settledUpTo(text: string, stretches: Stretch[]): number {
    const starts = [...this.spellings(), ...TOKEN_OPENINGS].map(
      (start) => text.length - overlap(text, start),
    );
    const end = Math.min(unfinishedTokenStart(text), ...starts);
    const inContext = merged(stretches.map(([start, stop, context = start]) => [context, stop]));
    const crossing = inContext.find(([start, stop]) => start < end && end < stop);
    if (!crossing) return end;
    // Secrets that overlap without end must not be held without end.
    return text.length - crossing[0] > 2 * this.longest() ? crossing[1] : crossing[0];
  }

  private find(text: string, from: number): Stretch[] {
    return merged(this.findKnown(text, from, findTokens(text, from)));
  }

  /** Adds to `found`. */
  private findKnown(text: string, from: number, found: Stretch[] = []): Stretch[] {
    for (const secret of this.spellings()) {
      for (let at = text.indexOf(secret, from); at >= 0; at = text.indexOf(secret, at + secret.length)) {
        found.push([at, at + secret.length]);
      }
    }
    return found;
  }

  private longest(): number {
    return Math.max(LONGEST_TOKEN, ...this.spellings().map(({ length }) => length));
  }

  /** Each secret as it is, and as it looks inside JSON and inside a URL. */
  private spellings(): string[] {
    const secrets = this.secrets();
    if (this.cache?.secrets !== secrets) {
      const spellings = secrets
        .filter(({ length }) => length >= SHORTEST_SECRET)
        .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), escapeForUrl(secret)]);
      this.cache = { secrets, spellings: [...new Set(spellings)] };
    }
    return this.cache.spellings;
  }
}

/** The length of the longest end of `left` with which `right` starts, short of the whole of both. */
function overlap(left: string, right: string): number {
  const first = right.charAt(0);
  const from = left.length - right.length + (left === right ? 1 : 0);
  for (let at = left.indexOf(first, from); at >= 0 && at < left.length; at = left.indexOf(first, at + 1)) {
    if (right.startsWith(left.slice(at))) return left.length - at;
  }
  return 0;
}

function merged(stretches: Stretch[]): Stretch[] {
  if (stretches.length < 2) return stretches;
  const result: Stretch[] = [];
  for (const [start, end, context = start] of stretches.sort(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (!last || start >= last[1]) result.push([start, end, context]);
    else [last[1], last[2]] = [Math.max(last[1], end), Math.min(last[2] ?? context, context)];
  }
  return result;
}

function masked(text: string, stretches: Stretch[]): string {
  let result = '';
  let at = 0;
  for (const [start, end] of stretches) {
    result += text.slice(at, start) + MASK;
    at = end;
  }
  return result + text.slice(at);
}

function mapText(json: unknown, change: (text: string) => string): unknown {
  if (typeof json === 'string') return change(json);
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) {
    const items = json.map((item) => mapText(item, change));
    return items.every((item, index) => item === json[index]) ? json : items;
  }
  const binary = binaryField(json as Record<string, unknown>);
  let changed = false;
  const fields = Object.entries(json).map(([key, value]: [string, unknown]) => {
    const field = [change(key), key === binary ? value : mapText(value, change)] as const;
    changed ||= field[0] !== key || field[1] !== value;
    return field;
  });
  return changed ? Object.fromEntries(fields) : json;
}
