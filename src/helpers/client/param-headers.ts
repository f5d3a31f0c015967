import { valueAt } from '../../config/jsonc';
import { asJson, isJson, type Json } from '../../json/values';
import { ExactNumber } from '../../json/exact-number';

// 2026-07-28, Streamable HTTP, "Custom Headers from Tool Parameters".

const KEYWORD = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const TYPES: readonly unknown[] = ['string', 'integer', 'boolean'];
const DATA_KEYWORDS = ['default', 'const', 'enum', 'examples'];
const SAFE_VALUE = /^(?!=\?base64\?.*\?=$)[!-~](?:[ -~]*[!-~])?$/;

interface ParamHeader {
  readonly name: string;
  readonly path: readonly string[];
}

/** The arguments that a tool wants mirrored in headers. Throws if it asks in a way that is not allowed. */
export function paramHeadersOf(inputSchema: Json): ParamHeader[] {
  const headers = declaredIn(inputSchema, []);
  const names = new Set(headers.map(({ name }) => name.toLowerCase()));
  if (names.size < headers.length) throw new Error(`two of its ${KEYWORD} names are the same`);
  return headers;
}

/** `path` is null below anything but a chain of `properties`. */
function declaredIn(schema: unknown, path: readonly string[] | null): ParamHeader[] {
  if (Array.isArray(schema)) return schema.flatMap((branch) => declaredIn(branch, null));
  if (!isJson(schema)) return [];
  return Object.entries(schema).flatMap(([keyword, value]): ParamHeader[] => {
    if (keyword === 'properties') {
      return Object.entries(asJson(value)).flatMap(([key, child]) =>
        declaredIn(child, path && [...path, key]),
      );
    }
    if (keyword !== KEYWORD) return DATA_KEYWORDS.includes(keyword) ? [] : declaredIn(value, null);
    if (typeof value !== 'string' || !TOKEN.test(value)) throw new Error(`an ${KEYWORD} is no header name`);
    if (!path?.length || !TYPES.includes(schema.type)) {
      throw new Error(`${KEYWORD} ${value} is not on a plain string, integer or boolean property`);
    }
    return [{ name: value, path }];
  });
}

/** The first header that a call's arguments require, and that is missing or says something else. */
export function mismatchedHeader(inputSchema: Json, args: Json, given: Headers): string | undefined {
  const integers = paramHeadersOf(inputSchema).filter(({ path }) => typeof valueAt(args, path) !== 'string');
  return Object.entries(headersFor(inputSchema, args)).find(([header, wanted]) => {
    const text = decoded(given.get(header));
    // Integers are compared as numbers, so 42.0 is 42.
    const isInteger = integers.some(({ name }) => header === `Mcp-Param-${name}`);
    return (isInteger ? text?.replace(/\.0+$/, '') : text) !== decoded(wanted);
  })?.[0];
}

/** Undefined for a header that is absent or malformed. */
function decoded(value: string | null): string | undefined {
  const base64 = /^=\?base64\?(.*)\?=$/.exec(value ?? '')?.[1];
  if (base64 === undefined) return value !== null && /^[\t -~]*$/.test(value) ? value : undefined;
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 ? bytes.toString() : undefined;
}

export function headersFor(inputSchema: Json, args: Json): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { name, path } of paramHeadersOf(inputSchema)) {
    const value = valueAt(args, path);
    const isExact = value instanceof ExactNumber;
    if (!isExact && typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean')
      continue;
    // An integer is sent in plain decimal, also one that the agent wrote as 5.0.
    const text = String(isExact && Number.isSafeInteger(Number(value)) ? Number(value) : value);
    headers[`Mcp-Param-${name}`] = SAFE_VALUE.test(text)
      ? text
      : `=?base64?${Buffer.from(text).toString('base64')}?=`;
  }
  return headers;
}
