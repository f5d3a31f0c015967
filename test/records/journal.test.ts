import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { History } from '../../src/records/history';
import { JournalError } from '../../src/records/journal';
import { Ratchet } from '../../src/records/journal/cipher';
import { planPruning } from '../../src/records/journal/pruning';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { callEvents, collect, openJournal, storedEvents, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

let workspace, paths, folder;
beforeEach(() => {
  workspace = scratch();
  ({ paths } = workspace);
  folder = journalOf(paths);
});
afterEach(() => workspace.remove());

const filesUnder = (root) =>
  readdirSync(root, { recursive: true })
    .map((name) => join(root, name))
    .filter((path) => statSync(path).isFile());

test('a journal that records nothing leaves nothing', async () => {
  const journal = openJournal(paths);
  await journal.recover(async () => {});
  await journal.close();
  expect(readdirSync(workspace.home)).toEqual([]);
});

test('calls that are written together share entries, and each is read back alone', async () => {
  const journal = openJournal(paths);
  const ids = Array.from({ length: 200 }, (_, index) => `call-${index}`);
  const events = ids.flatMap((id) => callEvents(id, { received: { arguments: { text: `a\\n\n${id}` } } }));
  for (const event of events) journal.append(event);
  await journal.close();
  const { entries, fault } = await verifyJournal(folder);
  expect(fault).toBeUndefined();
  // The header, the end, and some 140 KB of events in entries of up to 32 KiB.
  expect(entries).toBeGreaterThan(5);
  expect(entries).toBeLessThan(10);
  expect(await storedEvents(paths)).toEqual(events);
  const record = await new History({ paths }).get('call-123');
  expect(record).toMatchObject({ state: 'finished', arguments: { text: 'a\\n\ncall-123' } });
});

test('events are emitted at once, written unasked, and read back as they were when appended', async () => {
  const journal = openJournal(paths);
  const events = callEvents('one', { received: { arguments: { text: 'tab\t line\n \ud800 é' } } });
  const expected = structuredClone(events);
  const emitted = [];
  journal.on('event', (event) => emitted.push(event));
  for (const event of events) journal.append(event);
  expect(emitted).toEqual(events);
  events[0].arguments.text = 'changed afterwards';
  await expect.poll(() => storedEvents(paths)).toEqual(expected);
  await journal.close();
  expect(() => journal.flush()).toThrow(JournalError);
});

test('no file holds content in the clear, and every file is owner-only', async () => {
  const journal = openJournal(paths);
  writeCall(journal, 'one');
  await journal.close();
  expect(await new History({ paths }).list({}, 5)).toHaveLength(1);

  const files = filesUnder(workspace.home);
  expect(files.filter((file) => file.includes('/index/'))).toHaveLength(1);
  for (const file of files) {
    const stored = readFileSync(file, 'latin1');
    const decoded = stored.split(/\s/).map((word) => Buffer.from(word, 'base64').toString('latin1'));
    expect(stored + decoded.join()).not.toMatch(/text of|result of|notes__write/);
    expect(statSync(file).mode & 0o077).toBe(0);
  }
});

test('a key is spent once it has been used', () => {
  const ratchet = new Ratchet(Buffer.alloc(32, 1));
  const lent = ratchet.withKey(1, (key) => key);
  expect(lent).toEqual(Buffer.alloc(32));
  expect(() => ratchet.withKey(1, () => {})).toThrow('spent');
});

test('an event too large or too deep for an entry loses its content, and keeps its place', async () => {
  const journal = openJournal(paths);
  const deep = JSON.parse('['.repeat(100_000) + ']'.repeat(100_000));
  writeCall(journal, 'fits', { ending: { result: '€'.repeat(6_000_000) } });
  writeCall(journal, 'too-much', {
    received: { arguments: deep },
    ending: { result: 'x'.repeat(7_000_000) },
  });
  await journal.close();
  const [fits, tooMuch] = await collect(new History({ paths }).records());
  expect(fits.result).toHaveLength(6_000_000);
  expect(tooMuch).toMatchObject({
    state: 'finished',
    arguments_altered: true,
    result: expect.stringContaining('not kept'),
  });
  expect((await verifyJournal(folder)).fault).toBeUndefined();
});

test('operation keys agree between hosts, and not between state folders', async () => {
  const elsewhere = scratch();
  const [a, b, c] = [paths, paths, elsewhere.paths].map((where) => openJournal(where));
  expect(a.operationKey('x')).toBe(b.operationKey('x'));
  expect(new Set([a.operationKey('x'), a.operationKey('y'), c.operationKey('x')]).size).toBe(3);
  elsewhere.remove();
});

test('a checkpoint follows a write unasked, and moves the head', async () => {
  const journal = openJournal(paths);
  writeCall(journal, 'one');
  const head = () => JSON.parse(readFileSync(filesUnder(join(paths.state, 'heads')).sort()[0], 'utf8')).value;
  await expect.poll(head).toMatchObject({ seq: 3, closed: false });
  await journal.close();
  expect(head()).toMatchObject({ seq: 4, closed: true });
});

test('under the size limit nothing goes; past it the oldest go, with a signed note, and a live writer keeps its own', async () => {
  const limit = 200_000;
  const idle = openJournal(paths, { journalBytes: limit });
  writeCall(idle, 'idle', { open: true });
  const busy = openJournal(paths, { journalBytes: limit });
  const ids = async () => (await collect(new History({ paths }).records())).map(({ call_id }) => call_id);

  for (let n = 0; n < 80; n++) writeCall(busy, `c${n}`);
  expect(await ids()).toHaveLength(81);
  expect((await verifyJournal(folder)).notes).toEqual([]);
  const { head: early } = await verifyJournal(folder);

  for (let n = 80; n < 500; n++) writeCall(busy, `c${n}`);
  await busy.close();
  const size = filesUnder(folder).reduce((sum, file) => sum + statSync(file).size, 0);
  expect(size).toBeGreaterThan(limit * 0.6);
  expect(size).toBeLessThanOrEqual(limit);
  const left = await ids();
  expect([left[0], left.at(-1), left.includes('c0')]).toEqual(['idle', 'c499', false]);
  expect(await verifyJournal(folder)).toMatchObject({
    fault: undefined,
    notes: [expect.stringContaining('signed note')],
  });
  expect((await verifyJournal(folder, early)).fault.detail).toContain('too old');
  expect(readdirSync(join(paths.state, 'heads'))).toHaveLength(2);

  await idle.close();
  rmSync(filesUnder(folder).sort()[1]);
  expect((await verifyJournal(folder)).fault.kind).toBe('missing_segment');
});

test('pruning starts one byte past the room, and never takes the newest segment', () => {
  const segments = ['a', 'b', 'c'].map((name) => ({ name, bytes: 10, needed: false }));
  expect(planPruning(segments, 30)).toBeUndefined();
  expect(planPruning(segments, 29)).toEqual({ remove: ['a'], note: { before: 'b', kept: [] } });
  expect(planPruning(segments, 0).remove).toEqual(['a', 'b']);
});
