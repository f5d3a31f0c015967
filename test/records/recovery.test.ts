import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { History } from '../../src/records/history';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { bundleFixture } from '../fixtures/bundle';
import { callEvents, collect, lifecycleOf, LOST, openJournal, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

const tools = scratch();
let program, workspace, paths, folder, children;
beforeAll(() => void (program = bundleFixture('journal-writer.ts', tools.root)));
afterAll(() => tools.remove());
beforeEach(() => {
  workspace = scratch();
  ({ paths } = workspace);
  folder = journalOf(paths);
  children = [];
});
afterEach(async () => {
  await Promise.all(children.map(({ kill }) => kill()));
  workspace.remove();
});

async function writer(limits = {}) {
  const child = fork(program, [workspace.folder, JSON.stringify(limits)], {
    env: workspace.env,
    execArgv: [],
  });
  const ended = once(child, 'exit');
  const died = ended.then(([, signal]) => [{ error: `The writer died of ${signal}.` }]);
  const handle = {
    pid: child.pid,
    kill: () => (child.kill('SIGKILL'), ended),
    async tell(order, details = {}) {
      child.send({ order, ...details });
      const [{ value, error }] = await Promise.race([once(child, 'message'), died]);
      if (error) throw new Error(error);
      return value;
    },
  };
  children.push(handle);
  await once(child, 'message');
  return handle;
}

/** Recovers as a host does, and returns what it was given. */
async function recover() {
  const journal = openJournal(paths);
  let given;
  await journal.recover(async (open) => {
    given = open;
    for (const { call_id } of open)
      journal.append({ kind: 'finished', outcome: 'unknown', evidence: LOST, call_id, at: Date.now() });
  });
  await journal.close();
  return given;
}

const ids = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);
const segments = () =>
  readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
const fault = async () => (await verifyJournal(folder)).fault;

test("a live writer's calls are left alone, and a dead one's are closed once", async () => {
  const host = await writer();
  await host.tell('write', { ids: ['done'] });
  await host.tell('write', { ids: ['sent'], open: true });
  await host.tell('append', { events: callEvents('waiting', { at: 7 }).slice(0, 2) });
  await host.tell('sync');
  expect(await recover()).toEqual([]);

  await host.kill();
  expect(await recover()).toEqual([
    { call_id: 'sent', dispatched: true, since: expect.any(Number), operation: 'operation-sent' },
    { call_id: 'waiting', dispatched: false, since: 7 },
  ]);
  expect(await new History({ paths }).get('sent')).toMatchObject({
    outcome: 'unknown',
    health: 'effect_unknown',
  });
  expect(await recover()).toEqual([]);
  expect(await fault()).toBeUndefined();
  expect(readdirSync(join(paths.state, 'writers'))).toEqual([]);
});

test('recovery reads only the last segment, however old the open call is', async () => {
  const host = await writer({ journalBytes: 400_000 });
  await host.tell('write', { ids: ['old'], open: true });
  await host.tell('write', { ids: ids('c', 120) });
  await host.kill();
  expect(segments().length).toBeGreaterThan(2);
  for (const file of segments().slice(0, -1)) writeFileSync(file, 'unreadable');
  expect(await recover()).toMatchObject([{ call_id: 'old', dispatched: true }]);
});

test.each([
  ["after removing the dead writer's marker", () => undefined],
  ['before removing it', (dead) => dead],
  [
    'after renaming it to its own, as 0.1.0 did',
    (dead, own) => own.split('.').with(1, dead.split('.')[1]).join('.'),
  ],
])('calls pass on, once, when the recovering host dies %s', async (_, markerLeft) => {
  const writers = join(paths.state, 'writers');
  const first = await writer();
  await first.tell('write', { ids: ['a', 'b'], open: true });
  await first.kill();
  const [dead] = readdirSync(writers);

  const second = await writer();
  expect(await second.tell('inherit')).toHaveLength(2);
  await second.tell('append', { events: callEvents('a').slice(4) });
  await second.tell('sync');
  await second.kill();
  const marker = markerLeft(dead, readdirSync(writers)[0]);
  if (marker) writeFileSync(join(writers, marker), '');

  expect(await recover()).toMatchObject([{ call_id: 'b', operation: 'operation-b' }]);
  expect((await lifecycleOf(paths, 'a')).filter((kind) => kind === 'finished')).toHaveLength(1);
  expect(readdirSync(writers)).toEqual([]);
});

test.runIf(process.platform === 'linux')(
  'a dead writer is not mistaken for the process that now has its pid',
  async () => {
    const host = await writer();
    await host.tell('write', { ids: ['a'], open: true });
    await host.kill();
    const writers = join(paths.state, 'writers');
    const [claim] = readdirSync(writers);
    renameSync(join(writers, claim), join(writers, claim.replace(`.${host.pid}.`, `.${process.pid}.`)));
    expect(await recover()).toHaveLength(1);
  },
);

test('a job that is open at a clean close is found by the next host, in the same process too', async () => {
  const journal = openJournal(paths);
  writeCall(journal, 'job', { open: true });
  await journal.close();
  expect(await recover()).toMatchObject([{ call_id: 'job', dispatched: true }]);
});

test('a torn last write is no fault, and what recovery has pinned can no longer be cut', async () => {
  const host = await writer();
  await host.tell('write', { ids: ['a'], open: true });
  await host.kill();
  const [file] = segments();
  const { size } = statSync(file);
  appendFileSync(file, '0123abcd');
  const torn = { fault: undefined, notes: [expect.stringContaining('torn write of 8 bytes')] };
  expect(await verifyJournal(folder)).toMatchObject(torn);
  expect(await recover()).toHaveLength(1);
  expect(await verifyJournal(folder)).toMatchObject(torn);
  truncateSync(file, size - 1);
  expect(await fault()).toMatchObject({ kind: 'cut_short' });
});

test('recovery does not sign away a cut', async () => {
  const host = await writer();
  await host.tell('write', { ids: ['a'] });
  const [file] = segments();
  const { size } = statSync(file);
  await host.tell('write', { ids: ['b'] });
  await expect
    .poll(() => readFileSync(join(paths.state, 'heads', `${file.slice(-25, -4)}.json`), 'utf8'))
    .toMatch(/"seq":[5-9]/);
  await host.kill();
  truncateSync(file, size);
  await recover();
  expect(await fault()).toMatchObject({ kind: 'cut_short' });
});

test('hosts that write at once lose nothing, and the journal verifies all the while', async () => {
  const hosts = await Promise.all(['a', 'b', 'c'].map(() => writer({ journalBytes: 2_000_000 })));
  let writing = true;
  const written = Promise.all(hosts.map((host, n) => host.tell('write', { ids: ids(`h${n}-`, 300) })));
  void written.finally(() => (writing = false));
  do expect(await fault()).toBeUndefined();
  while (writing);
  await Promise.all(hosts.map((host) => host.tell('close')));

  const records = await collect(new History({ paths }).records());
  expect(records.filter(({ state }) => state === 'finished')).toHaveLength(900);
  const times = records.map((record) => record.times.received);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(await fault()).toBeUndefined();
});

test('the journal verifies while its writer rotates and prunes', async () => {
  const host = await writer({ journalBytes: 200_000 });
  let writing = true;
  void host.tell('write', { ids: ids('c', 1500) }).finally(() => (writing = false));
  do expect(await fault()).toBeUndefined();
  while (writing);
});

// A limit on file size makes write(2) fall short and then fail, as a full disk does, and needs no privilege.
test.runIf(process.platform === 'linux').each([
  ['in the middle of an entry', true],
  ['before the first segment', false],
])('a disk that fills %s refuses clearly, corrupts nothing, and recovers', async (_, begun) => {
  const host = await writer();
  const limitFiles = (bytes) => execFileSync('prlimit', [`--pid=${host.pid}`, `--fsize=${bytes}:`]);
  if (begun) await host.tell('write', { ids: ['running'], open: true });
  limitFiles(begun ? statSync(segments()[0]).size + 100 : 300);

  await expect(host.tell('write', { ids: ['refused'] })).rejects.toThrow(/disk is full.*Free some space/);
  await host.tell('flood', { calls: 20_000 });
  await host.tell('append', { events: callEvents(begun ? 'running' : 'refused').slice(4) });
  await expect(host.tell('sync')).rejects.toThrow('disk is full');
  expect(await fault()).toBeUndefined();

  limitFiles('unlimited');
  await host.tell('write', { ids: ['next'] });
  await host.tell('close');
  expect(await verifyJournal(folder)).toMatchObject({ fault: undefined, notes: [] });
  const records = await collect(new History({ paths }).records());
  const finished = records.filter(({ state }) => state === 'finished').map(({ call_id }) => call_id);
  expect(finished).toEqual([begun ? 'running' : 'refused', 'next']);
  expect(records.length).toBeLessThan(10_000);
});
