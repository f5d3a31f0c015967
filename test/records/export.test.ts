import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { exportRecords } from '../../src/records/export';
import { recordOf } from '../../src/records/record';
import { MASK, Redactor } from '../../src/secrets/redaction';
import { callEvents } from '../fixtures/journal';

async function exported(records, options) {
  const out = new PassThrough();
  const [, output] = await Promise.all([exportRecords(Readable.from(records), out, options), text(out)]);
  return output;
}

const ending = {
  error: 'error of c',
  files: [{ path: '/path of c', change: 'edited' }],
  stderr: { stderr: 'stderr of c' },
};
const record = recordOf(callEvents('c', { at: 0, ending }));

test('JSON Lines holds each record whole, with no character that a terminal obeys', async () => {
  const odd = { ...record, agent: '\u001b\u009b\u202e\u2028\u{e0041}\n' };
  const output = await exported([record, odd], { format: 'jsonl', content: true });
  expect(output).toMatch(/^[ -~\n]+$/);
  expect(
    output
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([record, odd]);
});

test('CSV has a header and a row for each call', async () => {
  expect(parse(await exported([record], { format: 'csv', content: true }), { columns: true })).toMatchObject([
    {
      received_at: '1970-01-01T00:00:00.000Z',
      call_id: 'c',
      job: 'false',
      exit_status: '',
      decision: 'allowed',
      arguments: '{"text":"text of c"}',
    },
  ]);
});

test.each(['jsonl', 'csv'])('%s without content holds none', async (format) => {
  const output = await exported([record], { format, content: false });
  expect(output).toContain('notes__write');
  expect(output).not.toContain('of c');
});

test.each(['jsonl', 'csv'])('%s without content says which calls were native, and undone', async (format) => {
  const output = await exported([{ ...record, native: true, undone_by: 'the-undo' }], {
    format,
    content: false,
  });
  expect(output).toMatch(/true,("undone_by":)?"the-undo"/);
});

test.each(['jsonl', 'csv'])('%s masks a secret that became known after the call', async (format) => {
  const output = await exported([record], {
    format,
    content: true,
    redactor: new Redactor(() => ['text of c']),
  });
  expect([output.includes(MASK), output.includes('text of c')]).toEqual([true, false]);
});

test('no cell can become a formula, or spill into the next', async () => {
  const hostile = fc.string({ unit: fc.constantFrom(...'=+-@\t\r\n ",;1A(＝') });
  await fc.assert(
    fc.asyncProperty(hostile, async (cell) => {
      const odd = { ...record, agent: cell, tool: cell, arguments: cell, error: cell };
      const [header, row, ...more] = parse(await exported([odd], { format: 'csv', content: true }));
      expect(more).toEqual([]);
      expect([cell, `'${cell}`]).toContain(row[header.indexOf('agent')]);
      for (const value of row) expect(value).not.toMatch(/^(\s*[=+\-@＝]|[\t\r])/);
    }),
  );
});
