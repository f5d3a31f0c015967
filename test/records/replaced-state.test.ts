import { cpSync, readdirSync, renameSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { History } from '../../src/records/history';
import { Heads } from '../../src/records/journal/heads';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { callEvents, collect, lifecycleOf, openJournal, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

const WHOLE = ['received', 'validated', 'authorized', 'dispatched', 'finished'];
const FOLDERS = {
  'the state folder': (paths) => paths.home,
  "the workspace's folder in it": (paths) => paths.state,
  'journal/': journalOf,
  'heads/': (paths) => join(paths.state, 'heads'),
  'keys/': (paths) => join(paths.home, 'keys'),
};
const copy = (from, to) => cpSync(from, to, { recursive: true });
const remove = (folder) => rmSync(folder, { recursive: true });
const MISHAPS = {
  deleted: remove,
  'moved aside': (folder, { aside }) => renameSync(folder, aside),
  'replaced by a copy': (folder, { aside }) => (renameSync(folder, aside), copy(aside, folder)),
  'replaced by a backup': (folder, { backup }) => (remove(folder), copy(backup, folder)),
};

async function hostJournal(limits?) {
  const { root, paths, remove } = scratch();
  const earlier = openJournal(paths);
  writeCall(earlier, 'of an earlier host');
  await earlier.close();
  const journal = openJournal(paths, limits);
  onTestFinished(() => journal.close().finally(remove));
  await journal.recover(() => undefined);
  const end = (callId) => (journal.append(callEvents(callId)[4]), journal.flush());
  return { paths, journal, end, aside: join(root, 'aside'), backup: join(root, 'backup') };
}

/** Until the heads cover everything that was written so far. */
async function untilCheckpoint(paths) {
  const { head } = await verifyJournal(journalOf(paths));
  const [segment, seq] = head.split(':');
  await expect.poll(() => new Heads(paths.state).get(segment).seq).toBeGreaterThanOrEqual(Number(seq));
}

describe.each(Object.keys(FOLDERS))('%s', (name) => {
  test.each(Object.keys(MISHAPS))('is %s: calls in flight and the next are on record', async (mishap) => {
    const host = await hostJournal();
    const { paths, journal, end } = host;
    const folder = FOLDERS[name](paths);
    const key = journal.operationKey('pay');
    for (const id of ['ended since', 'long']) writeCall(journal, id, { open: true });
    copy(folder, host.backup);
    end('ended since');
    const isLost = name === 'journal/' && mishap !== 'replaced by a copy';
    if (isLost) await untilCheckpoint(paths);
    const fault = isLost ? (mishap === 'replaced by a backup' ? 'cut_short' : 'missing_segment') : undefined;
    writeCall(journal, 'short', { open: true });
    const window = new History({ paths });
    await window.list({}, 10);

    MISHAPS[mishap](folder, host);
    writeCall(journal, 'next');
    for (const id of ['long', 'short']) end(id);
    for (const id of ['long', 'short', 'next']) expect(await lifecycleOf(paths, id), id).toEqual(WHOLE);
    await expect.poll(async () => (await verifyJournal(journalOf(paths))).fault?.kind).toBe(fault);
    const states = async () => (await collect(new History({ paths }).records())).map(({ state }) => state);
    await expect.poll(async () => new Set(await states())).toEqual(new Set(['finished']));
    const ids = async (history) => (await history.list({}, 10)).map(({ call_id }) => call_id);
    expect(await ids(window)).toEqual(await ids(new History({ paths })));

    await journal.close();
    const next = openJournal(paths);
    await next.recover((open) => expect(open).toEqual([]));
    expect([journal.operationKey('pay'), next.operationKey('pay')]).toEqual([key, key]);
    await next.close();
    expect((await verifyJournal(journalOf(paths))).fault?.kind).toBe(fault);
  });
});

test('a journal that is deleted before the host has written fails until it is put back', async () => {
  const { paths, journal, aside } = await hostJournal();
  renameSync(journalOf(paths), aside);
  writeCall(journal, 'first of this host');
  expect(await lifecycleOf(paths, 'first of this host')).toEqual(WHOLE);
  expect((await verifyJournal(journalOf(paths))).fault.kind).toBe('missing_segment');
  copy(aside, journalOf(paths));
  expect((await verifyJournal(journalOf(paths))).fault).toBeUndefined();
});

test('a deleted state folder verifies as a new journal, and fails against a head saved before', async () => {
  const { paths, journal } = await hostJournal();
  const { head } = await verifyJournal(journalOf(paths));
  remove(paths.home);
  writeCall(journal, 'first of this host');
  expect((await verifyJournal(journalOf(paths))).fault).toBeUndefined();
  expect((await verifyJournal(journalOf(paths), head)).fault.kind).toBe('missing_segment');
});

test('a backup from several segments ago fails, and what it holds can be read', async () => {
  const { paths, journal, backup } = await hostJournal({ journalBytes: 200_000 });
  for (let n = 0; n < 100; n++) {
    writeCall(journal, `c${n}`);
    if (n === 30) copy(journalOf(paths), backup);
  }
  MISHAPS['replaced by a backup'](journalOf(paths), { backup });
  writeCall(journal, 'next');
  expect((await verifyJournal(journalOf(paths))).fault.kind).toBe('missing_segment');
  expect(await collect(new History({ paths }).records())).toHaveLength(33);
});

test.each([
  ['removed', rmSync, 'missing_segment'],
  ['cut', (file) => truncateSync(file, 10), 'cut_short'],
])('one segment that is %s stays a fault, and recording goes on', async (_, damage, kind) => {
  const { paths, journal } = await hostJournal();
  writeCall(journal, 'before');
  damage(join(journalOf(paths), readdirSync(journalOf(paths)).sort().at(-1)));
  writeCall(journal, 'next');
  await journal.close();
  expect(await lifecycleOf(paths, 'next')).toEqual(WHOLE);
  expect((await verifyJournal(journalOf(paths))).fault.kind).toBe(kind);
});

test('a deleted marker comes back, so that the next host finds the open calls', async () => {
  const { paths, journal } = await hostJournal();
  writeCall(journal, 'long', { open: true });
  remove(join(paths.state, 'writers'));
  await expect.poll(() => readdirSync(join(paths.state, 'writers'))).toHaveLength(1);
});

test('a call ends once if its host closes straight after a repair', async () => {
  const host = await hostJournal();
  const { paths, journal, end } = host;
  writeCall(journal, 'long', { open: true });
  MISHAPS['replaced by a copy'](paths.state, host);
  end('long');
  await journal.close();
  const next = openJournal(paths);
  await next.recover((open) => expect(open).toEqual([]));
  await next.close();
  expect(await lifecycleOf(paths, 'long')).toEqual(WHOLE);
});

test("a window that is not the host hears of the host's calls after the state is moved aside", async () => {
  const { paths, journal, aside } = await hostJournal();
  const window = new History({ paths });
  onTestFinished(() => window.close());
  let shown;
  window.on('change', async () => (shown = (await window.list({}, 1))[0]?.call_id));
  renameSync(paths.home, aside);
  for (const id of ['first', 'second']) {
    writeCall(journal, id);
    await expect.poll(() => shown).toBe(id);
  }
});
