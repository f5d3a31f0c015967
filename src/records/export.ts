import { stringify } from 'csv-stringify/sync';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { CallRecord } from './record';
import type { Redactor } from '../secrets/redaction';
import { stringifyJson } from '../json/exact-number';

export interface ExportOptions {
  format: 'jsonl' | 'csv';
  /** Without content, no arguments, target, result, error, stderr, path or note is exported. */
  content: boolean;
  /** Records were masked when written. This also masks the secrets that have become known since. */
  redactor?: Redactor;
}

/** The fields of an export without content. A field that is added to records stays out until it is listed here. */
const METADATA = [
  'call_id',
  'session_id',
  'agent',
  'helper',
  'tool',
  'name',
  'state',
  'outcome',
  'health',
  'duration_ms',
  'read_only',
  'job',
  'discovery',
  'exit_status',
  'exit_signal',
  'guard',
  'acknowledged',
  'stderr_bytes_seen',
  'stderr_bytes_retained',
  'stderr_truncated',
  'stream_end',
  'native',
  'undone_by',
] as const;

const CONTENT = [
  'target',
  'arguments',
  'result',
  'error',
  'stderr',
  'files',
  'files_note',
  'health_reason',
] as const;

/** Writes the records to `out`, at the pace that it takes them, and ends it. Returns how many there were. */
export async function exportRecords(
  records: AsyncIterable<CallRecord>,
  out: Writable,
  { format, content, redactor }: ExportOptions,
): Promise<number> {
  const columns = ['received_at', ...METADATA, 'decision', 'decided_by', ...(content ? CONTENT : [])];
  let count = 0;
  async function* lines() {
    // Without a BOM, Excel reads UTF-8 as its local code page.
    if (format === 'csv') yield stringify([columns], { bom: true, record_delimiter: 'windows' });
    for await (const stored of records) {
      const record = redactor?.known(stored) ?? stored;
      count++;
      if (format === 'csv') yield csvLine(record, columns);
      else yield `${inertJson(content ? record : withoutContent(record))}\n`;
    }
  }
  await pipeline(Readable.from(lines()), out);
  return count;
}

/** What can be shared of a call without showing what it was about. */
export function withoutContent(record: CallRecord): Record<string, unknown> {
  const { decision, times, evidence, traceparent } = record;
  return {
    ...Object.fromEntries(METADATA.map((field) => [field, record[field]])),
    decision: decision && { verdict: decision.verdict, by: decision.by, scope: decision.scope },
    times,
    evidence,
    tests: record.tests,
    traceparent,
  };
}

/** JSON leaves C1 controls and direction marks raw, and a terminal would obey them. */
export function inertJson(value: unknown, indent = 0): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return stringifyJson(value, indent).replace(/(?!\n)[\p{Cc}\p{Cf}\u2028\u2029]/gu, (found) =>
    found.split('').map(escape).join(''),
  );
}

function csvLine(record: CallRecord, columns: string[]): string {
  const cells: Record<string, unknown> = {
    ...record,
    received_at: new Date(record.times.received).toISOString(),
    decision: record.decision?.verdict,
    decided_by: record.decision?.by,
  };
  return stringify([columns.map((column) => cells[column])], {
    record_delimiter: 'windows',
    escape_formulas: true,
    // Some spreadsheets trim a cell before they look at it, and some split an unquoted one at a semicolon.
    quoted_string: true,
    cast: {
      boolean: String,
      object: (value) => stringifyJson(value),
      string: (text) => text.replace(/^(?=\s+[=+\-@＝＋－＠])/, "'"),
    },
  });
}
