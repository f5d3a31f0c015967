import * as z from 'zod';
import { isTable, parseJsonc, valueAt, type KeyPath, type ParsedFile } from '../config/jsonc';
import { BrokenFile } from '../config/problem';
import { MiB } from '../config/schema/units';
import { readText } from '../config/text-file';
import { evidenceSchema, type Evidence } from './evidence';
import { tryParseJson } from '../json/values';

export interface EvidenceCase {
  id: string;
  evidence: Evidence;
  /** The time at which to read its clocks. */
  now?: number;
}

const FILE_BYTES = 64 * MiB;
const caseSchema = evidenceSchema.extend({ now: z.number().optional() });

/** A file holds one call's layers, a record, `cases` of either by name, or one of these on each line. */
export function readCases(file: string): EvidenceCase[] {
  const text = readText(file, FILE_BYTES);
  if (text === undefined) throw new Error(`There is no file at ${file}.`);
  const lines = text.split('\n').map((line) => line.trim());
  const [first = '', ...more] = lines.filter(Boolean);
  if (more.length === 0 || !isTable(tryParseJson(first)) || !more[0]?.startsWith('{')) {
    const parsed = parseJsonc(file, text);
    return casesIn(parsed.value, file, { file, locate: (path) => parsed.locate(path) });
  }
  return lines.flatMap((line, index) => {
    if (!line) return [];
    const position = { line: index + 1, column: 1 };
    const value = tryParseJson(line);
    if (!isTable(value)) throw new BrokenFile(file, position, 'This line is not a whole JSON object.');
    return casesIn(value, `${file}:${position.line}`, { file, locate: () => position });
  });
}

type Source = Pick<ParsedFile, 'locate'> & { file: string };

function casesIn(value: unknown, name: string, source: Source, path: KeyPath = []): EvidenceCase[] {
  const broken = (at: KeyPath, cause: string) =>
    new BrokenFile(source.file, source.locate(at), at.length > 0 ? `${at.join('.')}: ${cause}` : cause);
  const { cases, evidence: recorded, call_id, health } = isTable(value) ? value : {};
  if (isTable(cases) && path.length === 0) {
    if (Object.keys(cases).length === 0) throw broken(['cases'], 'There is no case here.');
    return Object.entries(cases).flatMap(([id, one]) => casesIn(one, id, source, ['cases', id]));
  }
  // The record of a call that was never dispatched.
  if (health === null) return [];

  const [given, at] = recorded === undefined ? [value, path] : [recorded, [...path, 'evidence']];
  const parsed = caseSchema.safeParse(given);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw broken([...at, ...((issue?.path ?? []) as KeyPath)], issue?.message ?? 'This is not evidence.');
  }
  // A misspelt key that was ignored would change the verdict.
  const unknown = firstDropped(given, parsed.data);
  if (unknown) throw broken([...at, ...unknown], 'Evidence has no such key.');
  const { now, ...evidence } = parsed.data;
  if (Object.keys(evidence).length === 0)
    throw broken(at, 'There is no evidence here: no session, catalog, request, effect or outcome.');
  return [{ id: path.length === 0 && typeof call_id === 'string' ? call_id : name, evidence, now }];
}

/** The path of the first key that the schema left out. */
function firstDropped(given: unknown, kept: unknown): KeyPath | undefined {
  if (typeof given !== 'object' || given === null) return undefined;
  for (const [key, item] of Object.entries(given)) {
    const keptItem = valueAt(kept, [key]);
    const below = keptItem === undefined ? [] : firstDropped(item, keptItem);
    if (below) return [Array.isArray(given) ? Number(key) : key, ...below];
  }
  return undefined;
}
