import type { Json } from './values';
import { ExactNumber } from './exact-number';

/** Masks `text`, and returns no more than its first `length` characters. `field` names the field that holds it. */
type MaskStart = (text: string, length: number, field?: string) => string;

const DEEPEST = 64;
/** A short string is kept whole even past the cap, so that `type`, a path or a MIME type stays usable. */
const SHORT = 64;
/** Room for the small fields that follow a long one. */
const SLACK = 512;

/** The field of an MCP content block that holds base64, which is neither scanned nor cut. */
export function binaryField(block: Json): 'data' | 'blob' | undefined {
  if ((block.type === 'image' || block.type === 'audio') && typeof block.data === 'string') return 'data';
  return typeof block.uri === 'string' && typeof block.blob === 'string' ? 'blob' : undefined;
}

const isBase64 = (text: string) => !/[^A-Za-z0-9+/=]/.test(text);

function put(object: Json, key: string, value: unknown): void {
  // Assigning this key would set the prototype, and the record would lack the field.
  if (key === '__proto__') Object.defineProperty(object, key, { value, enumerable: true });
  else object[key] = value;
}

/** Copies JSON in about `maxBytes`, masking its text. Its cost depends on the cap, not on the input's size. */
export function capJson(json: unknown, maxBytes: number, mask: MaskStart) {
  const slack = Math.min(SLACK, maxBytes >> 3);
  let left = maxBytes;
  let altered = false;

  function replaced<Value>(value: Value): Value {
    altered = true;
    left -= JSON.stringify(value).length;
    return value;
  }

  function text(whole: string, field?: string): string {
    const size = whole.length > Math.max(left, SHORT) ? Infinity : Buffer.byteLength(whole);
    if (size <= left || whole.length <= SHORT) {
      const masked = mask(whole, Infinity, field);
      altered ||= masked !== whole;
      left -= size + 3;
      return masked;
    }
    const room = Math.max(left - slack, 0);
    const start = mask(whole, room).replace(/[\ud800-\udbff]$/, '');
    const kept = start.slice(0, new TextEncoder().encodeInto(start, new Uint8Array(room)).read);
    altered = true;
    left -= Buffer.byteLength(kept) + 48;
    return `${kept}[cut: kept ${kept.length} of ${whole.length} characters]`;
  }

  function array(items: unknown[], depth: number): unknown[] {
    const copy = [];
    for (const item of items) {
      if (left <= 0) {
        const note = `[cut: kept ${copy.length} of ${items.length} items]`;
        const isContent = typeof (item as Json | null)?.type === 'string';
        return [...copy, replaced(isContent ? { type: 'text', text: note } : note)];
      }
      copy.push(value(item, depth));
    }
    return copy;
  }

  function object(fields: Json, depth: number): Json {
    const binary = binaryField(fields);
    const size = binary ? (fields[binary] as string).length : 0;
    if (binary && size > left) {
      const note = `[not kept: ${size} characters of base64]`;
      return binary === 'data'
        ? replaced({ type: 'text', text: note })
        : { uri: text(fields.uri as string), text: replaced(note) };
    }
    left -= size;
    const copy: Json = {};
    for (const key in fields) {
      if (left <= -slack) {
        copy[replaced('[cut]')] = 'more fields';
        break;
      }
      const field = fields[key];
      put(copy, text(key), key === binary && isBase64(field as string) ? field : value(field, depth, key));
    }
    return copy;
  }

  function value(item: unknown, depth: number, field?: string): unknown {
    if (typeof item === 'string') return text(item, field);
    if (typeof item !== 'object' || item === null) {
      left -= JSON.stringify(item ?? null).length + 1;
      return item;
    }
    if (item instanceof ExactNumber) {
      const digits = item.toString();
      if (digits.length > Math.max(left, SHORT)) return text(digits);
      left -= digits.length + 1;
      return item;
    }
    if (depth === DEEPEST) return replaced('[cut: nested too deeply]');
    left -= 2;
    return Array.isArray(item) ? array(item, depth + 1) : object(item as Json, depth + 1);
  }

  return { value: value(json, 0), altered };
}
