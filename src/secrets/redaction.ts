import { binaryField, capJson } from '../json/capping';
import { currentFinder, type SecretFinder } from './secret-finder';
import { SHORTEST_SECRET } from './spellings';
import { findTokens, LONGEST_TOKEN, type Span, TOKEN_OPENINGS, unfinishedTokenStart } from './token-shapes';
import { CONTEXT_CHARACTERS, namesAsCredential } from './weak-secrets';

export const MASK = '[redacted by Callkeeper]';

export interface RedactingStream {
  /** Returns what can be shown so far. Text that may be the start of a secret is held back. */
  write(text: string): string;
  end(): string;
}

/** Masks known secrets and common token shapes. It is synchronous, and linear in its input. */
export class Redactor {
  private readonly finder: () => SecretFinder;

  constructor(
    secrets: () => readonly string[],
    /** Resolves once the secrets that take time to read are known too. Await it before masking a result. */
    readonly ready: () => Promise<void> = () => Promise.resolve(),
  ) {
    this.finder = currentFinder(secrets);
  }

  text(text: string): string {
    return masked(text, this.find(text, 0));
  }

  /** For text cut out of a longer one: also masks what is left of a known secret at either edge. */
  fragment(text: string): string {
    const edges = this.finder().strong.flatMap((secret): Span[] => [
      [0, overlap(secret, text)],
      [text.length - overlap(text, secret), text.length],
    ]);
    const longEnough = edges.filter(([start, end]) => end - start >= SHORTEST_SECRET);
    return masked(text, merged([...longEnough, ...this.find(text, 0)]));
  }

  value<Value>(json: Value): Value {
    return mapText(json, (text, field) => (this.isWeakField(text, field) ? MASK : this.text(text))) as Value;
  }

  /** Masks known secrets only. What holds none is returned as it is, not copied. */
  known<Value>(json: Value): Value {
    const finder = this.finder();
    if (finder.margin === 0) return json;
    return mapText(json, (text, field) =>
      this.isWeakField(text, field) ? MASK : masked(text, merged(finder.find(text))),
    ) as Value;
  }

  /** Masks and caps JSON for a record. An MCP result keeps its shape, and the images that fit. */
  capped(json: unknown, maxBytes: number): { value: unknown; altered: boolean } {
    return capJson(json, maxBytes, (text, length, field) => {
      if (this.isWeakField(text, field)) return MASK;
      if (text.length <= length) return this.text(text);
      const spans = this.find(text.slice(0, length + this.longest()), 0);
      return masked(
        text.slice(0, length),
        spans.filter(([start]) => start < length),
      );
    });
  }

  cappedText(text: string, maxBytes: number): string {
    return this.capped(text, maxBytes).value as string;
  }

  stream(): RedactingStream {
    // Whether a token or a weak secret starts here depends on the text before.
    let before = '';
    let held = '';
    const release = (chunk: string, isLast: boolean) => {
      const text = before + held + chunk;
      const spans = this.find(text, before.length);
      const end = isLast ? text.length : Math.max(before.length, this.settledUpTo(text, spans));
      const settled = spans.filter(([start]) => start < end);
      const shown = masked(text.slice(0, end), settled).slice(before.length);
      [before, held] = [text.slice(Math.max(0, end - CONTEXT_CHARACTERS), end), text.slice(end)];
      return shown;
    };
    return { write: (chunk) => release(chunk, false), end: () => release('', true) };
  }

  /** How much of `text` is masked in the same way whatever follows it. */
  private settledUpTo(text: string, spans: Span[]): number {
    const { strong, weak } = this.finder();
    const starts = [...strong, ...weak, ...TOKEN_OPENINGS].map((start) => text.length - overlap(text, start));
    const end = Math.min(unfinishedTokenStart(text), ...starts);
    const inContext = merged(spans.map(([start, stop, context = start]) => [context, stop]));
    const crossing = inContext.find(([start, stop]) => start < end && end < stop);
    if (!crossing) return end;
    // An endless chain of overlapping secrets must not be held back for ever.
    return text.length - crossing[0] > 2 * this.longest() ? crossing[1] : crossing[0];
  }

  private find(text: string, from: number): Span[] {
    return merged(findTokens(text, from).concat(this.finder().find(text, from)));
  }

  /** Whether `text` is a weak secret, and the JSON field that holds it is named as a credential. */
  private isWeakField(text: string, field: string | undefined): boolean {
    return field !== undefined && this.finder().weak.has(text) && namesAsCredential(field, text);
  }

  private longest(): number {
    return Math.max(LONGEST_TOKEN, this.finder().margin);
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

function merged(spans: Span[]): Span[] {
  if (spans.length < 2) return spans;
  const result: Span[] = [];
  for (const [start, end, context = start] of spans.sort(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (!last || start >= last[1]) result.push([start, end, context]);
    else [last[1], last[2]] = [Math.max(last[1], end), Math.min(last[2] ?? context, context)];
  }
  return result;
}

function masked(text: string, spans: Span[]): string {
  let result = '';
  let at = 0;
  for (const [start, end] of spans) {
    result += text.slice(at, start) + MASK;
    at = end;
  }
  return result + text.slice(at);
}

function mapText(json: unknown, change: (text: string, field?: string) => string, name?: string): unknown {
  if (typeof json === 'string') return change(json, name);
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) {
    const items = json.map((item) => mapText(item, change));
    return items.every((item, index) => item === json[index]) ? json : items;
  }
  const binary = binaryField(json as Record<string, unknown>);
  let changed = false;
  const fields = Object.entries(json).map(([key, value]: [string, unknown]) => {
    const field = [change(key), key === binary ? value : mapText(value, change, key)] as const;
    changed ||= field[0] !== key || field[1] !== value;
    return field;
  });
  return changed ? Object.fromEntries(fields) : json;
}
