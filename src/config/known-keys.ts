import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { isTable, type KeyPath } from './jsonc';

export interface KeyFault {
  path: KeyPath;
  severity: 'error' | 'warning';
  message: string;
}

/** Copies a value without the keys that the schema does not know, and reports each of those. */
export function keepKnownKeys(
  schema: z.core.$ZodType,
  value: unknown,
  report: (fault: KeyFault) => void,
  path: KeyPath = [],
): unknown {
  const descend = (inner: z.core.$ZodType, item: unknown, key: string | number) =>
    keepKnownKeys(inner, item, report, [...path, key]);

  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return keepKnownKeys(schema.def.innerType, value, report, path);
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, index) => descend(schema.def.element, item, index));
  }
  if (!isTable(value)) return value;
  const entries = Object.entries(value);
  if (schema instanceof z.ZodRecord) {
    return Object.fromEntries(entries.map(([key, item]) => [key, descend(schema.def.valueType, item, key)]));
  }
  if (schema instanceof z.ZodUnion) {
    // Each kind of object in a union is named by its first key.
    const kinds = schema.def.options.filter((option) => option instanceof z.ZodObject);
    const names = kinds.map((kind) => Object.keys(kind.shape)[0] ?? '');
    const kind = kinds[names.findIndex((name) => name in value)];
    if (kind) return keepKnownKeys(kind, value, report, path);
    if (names.length > 0) {
      report({ path, severity: 'error', message: `This needs one of the keys ${names.join(', ')}.` });
    }
  }
  if (!(schema instanceof z.ZodObject)) return value;

  const shape = schema.shape as Record<string, z.ZodType>;
  const severity = schema.def.catchall instanceof z.ZodNever ? 'error' : 'warning';
  return Object.fromEntries(
    entries.flatMap(([key, item]) => {
      const inner = Object.hasOwn(shape, key) ? shape[key] : undefined;
      if (inner) return [[key, descend(inner, item, key)]];
      const message = `Unknown key ${JSON.stringify(key)}. ${suggestion(key, Object.keys(shape))}`;
      report({ path: [...path, key], severity, message });
      return [];
    }),
  );
}

function suggestion(key: string, known: string[]): string {
  const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');
  const typed = plain(key.slice(0, 100));
  const names = known.map(plain);
  const nearest = closest(typed, names);
  const meant =
    distance(typed, nearest) <= Math.max(2, nearest.length / 3)
      ? nearest
      : names.find((name) => typed.length > 3 && (name.includes(typed) || typed.startsWith(name)));
  return meant ? `Did you mean "${known[names.indexOf(meant)]}"?` : `The keys here are ${known.join(', ')}.`;
}
