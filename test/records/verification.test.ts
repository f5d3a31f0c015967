import fc from 'fast-check';
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { History } from '../../src/records/history';
import { formatEntry, LONGEST_ENTRY } from '../../src/records/journal/entry';
import { describeJournalFault, journalOf, journalsIn, verifyJournal } from '../../src/records/verification';
import { collect, openJournal, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

const workspace = scratch();
const { paths } = workspace;
const folder = journalOf(paths);
const heads = join(paths.state, 'heads');
const original = join(workspace.root, 'original');
let names, files;

async function run(...ids) {
  const journal = openJournal(paths);
  for (const id of ids) writeCall(journal, id);
  await journal.close();
}

beforeAll(async () => {
  for (const id of ['a', 'b', 'c']) await run(`${id}1`, `${id}2`);
  files = readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
  names = files.map((file) => file.slice(folder.length + 1, -4));
  cpSync(paths.state, original, { recursive: true });
});
beforeEach(() => {
  rmSync(paths.state, { recursive: true });
  cpSync(original, paths.state, { recursive: true });
});
afterAll(() => workspace.remove());

const fault = async (head?) => (await verifyJournal(folder, head)).fault;
const editLines = (file, edit) =>
  writeFileSync(file, edit(readFileSync(file, 'utf8').split(/(?<=\n)/)).join(''));

/** What someone with no key can do: make every hash right again. */
function rechain(lines) {
  let previous = '';
  return lines.map((line, seq) => {
    const [, , at, kind, clear, body] = line.slice(0, -1).split('\t');
    const entry = formatEntry(previous, seq, Number(at), kind, clear, body);
    previous = entry.hash;
    return entry.line;
  });
}

test('a whole journal verifies with no key at all, and one head covers it', async () => {
  const keys = join(workspace.home, 'keys');
  renameSync(keys, `${keys}-away`);
  const result = await verifyJournal(folder);
  renameSync(`${keys}-away`, keys);
  expect(result).toMatchObject({ fault: undefined, segments: 3, entries: 18, notes: [] });
  expect(result.head).toMatch(new RegExp(`^${names[2]}:5:[0-9a-f]{64}$`));
});

test.each([
  ['changed', (lines) => lines.with(2, lines[2].replace('finished', 'Finished')), 2],
  ['changed', (lines) => lines.with(2, lines[2].replace('\t2\t', '\t7\t')), 2],
  ['reordered', (lines) => lines.with(2, lines[4]).with(4, lines[2]), 2],
  ['reordered', (lines) => lines.toSpliced(3, 0, lines[2]), 3],
  ['removed', (lines) => lines.toSpliced(3, 1), 3],
  ['removed', (lines) => lines.slice(1), 0],
  ['cut_short', (lines) => lines.slice(0, 3), 3],
  ['cut_short', (lines) => lines.with(5, lines[5].slice(0, -1)), 5],
  ['cut_short', () => [], 0],
  ['added', (lines) => [...lines, 'x'], 6],
  ['changed', (lines) => rechain(lines.toSpliced(1, 2)), 3],
  ['cut_short', (lines) => rechain(lines.slice(0, 3)), 3],
])('names the first bad entry: %s (%#)', async (kind, edit, entry) => {
  for (const index of [2, 1]) {
    cpSync(original, paths.state, { recursive: true });
    editLines(files[index], edit);
    expect(await fault()).toMatchObject({ kind, entry, segment: names[index] });
  }
  appendFileSync(files[2], 'a later fault');
  expect(describeJournalFault(await fault())).toContain(`Entry ${entry} of segment ${names[1]}`);
});

test.each([0, 1, 2])('names missing segment %i', async (index) => {
  rmSync(files[index]);
  expect(await fault()).toMatchObject({ kind: 'missing_segment', segment: names[index] });
});

test('removing the newest segment with its head, or the heads, or the whole folder, shows', async () => {
  rmSync(files[2]);
  rmSync(heads, { recursive: true });
  expect(await fault()).toMatchObject({ kind: 'bad_head', segment: names[1] });
  cpSync(join(original, 'heads'), heads, { recursive: true });
  rmSync(folder, { recursive: true });
  expect(await fault()).toMatchObject({ kind: 'missing_segment' });
  expect(journalsIn(workspace.home)).toEqual([folder]);
});

test('a head cannot be moved back to hide a cut', async () => {
  editLines(files[2], (lines) => lines.slice(0, 3));
  const file = join(heads, `${names[2]}.json`);
  const { value } = JSON.parse(readFileSync(file, 'utf8'));
  const hash = readFileSync(files[2], 'utf8').split('\n')[2].slice(0, 64);
  writeFileSync(file, JSON.stringify({ version: 1, value: { ...value, seq: 2, hash } }));
  expect(await fault()).toMatchObject({ kind: 'bad_head' });
});

test('a saved head holds as the journal grows, and shows a rollback of the whole state', async () => {
  const { head: earlier } = await verifyJournal(folder);
  await run('d');
  const { head } = await verifyJournal(folder);
  expect([await fault(earlier), await fault(head)]).toEqual([undefined, undefined]);
  expect(await fault(`${head.slice(0, -64)}${'0'.repeat(64)}`)).toMatchObject({ kind: 'changed' });

  rmSync(paths.state, { recursive: true });
  cpSync(original, paths.state, { recursive: true });
  expect(await fault()).toBeUndefined();
  expect(await fault(head)).toMatchObject({ kind: 'missing_segment' });
  await expect(fault('nonsense')).rejects.toThrow('is not a head');
});

test('a copy of the journal folder alone verifies, and says what it cannot show', async () => {
  const copy = join(workspace.root, 'copy');
  cpSync(folder, copy, { recursive: true });
  expect([copy, folder, paths.state, workspace.home].map(journalsIn)).toEqual([
    [copy],
    [folder],
    [folder],
    [folder],
  ]);
  expect(await verifyJournal(copy)).toMatchObject({
    fault: undefined,
    notes: [expect.stringContaining('saved head')],
  });
});

test('any one changed byte fails, at its own entry', async () => {
  const anyByte = fc.oneof(fc.integer({ min: 0, max: 255 }), fc.constantFrom(0, 9, 10, 32, 48));
  const separators = fc.nat(2).chain((index) => {
    const bytes = [...readFileSync(files[index])];
    return fc.tuple(
      fc.constant(index),
      fc.constantFrom(...bytes.flatMap((byte, at) => (byte <= 10 ? at : []))),
    );
  });
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(fc.tuple(fc.nat(2), fc.nat()), separators),
      anyByte,
      async ([index, place], byte) => {
        const bytes = readFileSync(files[index]);
        const at = place % bytes.length;
        fc.pre(bytes[at] !== byte);
        writeFileSync(files[index], Buffer.from(bytes).fill(byte, at, at + 1));
        const found = await fault().finally(() => writeFileSync(files[index], bytes));
        const entry = bytes.subarray(0, at).filter((value) => value === 10).length;
        expect(found).toMatchObject({ segment: names[index], entry });
      },
    ),
    { numRuns: 400 },
  );
});

test('fuzzed segments fail verification, and never crash a reader or yield a false record', async () => {
  const whole = await collect(new History({ paths }).events());
  const junk = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.json(),
    fc.constantFrom('', '\t', '\n', '-1', '1e9', '999', 'header', 'end', 'pruned'),
  );
  const edit = fc.tuple(fc.nat(5), fc.nat(5), junk);
  await fc.assert(
    fc.asyncProperty(
      fc.array(edit, { minLength: 1, maxLength: 4 }),
      fc.boolean(),
      async (edits, fixHashes) => {
        const bytes = readFileSync(files[1]);
        editLines(files[1], (lines) => {
          for (const [line, field, text] of edits)
            lines[line] = `${lines[line].slice(0, -1).split('\t').with(field, text).join('\t')}\n`;
          return fixHashes ? rechain(lines) : lines;
        });
        try {
          expect((await fault()) === undefined).toBe(readFileSync(files[1]).equals(bytes));
          const history = new History({ paths });
          expect(whole).toEqual(expect.arrayContaining(await collect(history.events())));
          expect((await collect(history.records())).length).toBeGreaterThanOrEqual(4);
          expect((await history.list({}, 10)).length).toBeGreaterThanOrEqual(4);
        } finally {
          writeFileSync(files[1], bytes);
          rmSync(join(paths.state, 'index'), { recursive: true, force: true });
        }
      },
    ),
    { numRuns: 60 },
  );
});

test('a last line is torn up to the longest entry, and a fault past it', async () => {
  const copy = join(workspace.root, 'unsealed');
  cpSync(folder, copy, { recursive: true });
  const file = join(copy, `${names[2]}.log`);
  editLines(file, (lines) => lines.slice(0, -1));
  truncateSync(file, readFileSync(file).length + LONGEST_ENTRY);
  expect((await verifyJournal(copy)).fault).toBeUndefined();
  appendFileSync(file, 'x');
  expect((await verifyJournal(copy)).fault).toMatchObject({ kind: 'changed', entry: 5 });
});
