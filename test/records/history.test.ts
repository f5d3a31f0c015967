import fc from 'fast-check';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { History } from '../../src/records/history';
import { summarize } from '../../src/records/history/summary';
import { recordOf } from '../../src/records/record';
import { journalOf } from '../../src/records/verification';
import { callEvents, collect, LOST, openJournal, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

let workspace, paths;
beforeEach(() => ({ paths } = workspace = scratch()));
afterEach(() => workspace.remove());

const idsOf = (calls) => calls.map(({ call_id }) => call_id);
const lost = { outcome: 'unknown', evidence: LOST };

async function sample() {
  const journal = openJournal(paths);
  const shell = {
    helper: null,
    name: 'shell',
    agent: 'coder',
    session_id: 'two',
    arguments: { command: 'npm TEST' },
  };
  writeCall(journal, 'start', { at: 5, received: { discovery: true } });
  writeCall(journal, 'plain', { at: 10, ending: { files: [{ path: '/a', change: 'edited' }] } });
  writeCall(journal, 'shell', { at: 20, received: shell });
  writeCall(journal, 'lost', { at: 30, ending: lost });
  writeCall(journal, 'seen', { at: 40, ending: lost });
  journal.append({ kind: 'acknowledged', call_id: 'seen', at: 45 });
  writeCall(journal, 'running', { at: 50, open: true });
  await journal.close();
  return new History({ paths });
}

test('preparing indexes each segment, and goes no further back than it must', async () => {
  const index = join(paths.state, 'index');
  await sample();
  await sample();
  await (await sample()).prepare();
  const [oldest, middle] = readdirSync(index).map((name) => join(index, name));
  expect(readdirSync(index)).toHaveLength(3);

  writeFileSync(oldest, 'left alone');
  rmSync(middle);
  await new History({ paths }).prepare();
  expect(readdirSync(index)).toHaveLength(3);
  expect(readFileSync(oldest, 'utf8')).toBe('left alone');
});

test('preparing replaces the pages of another release', async () => {
  const index = join(paths.state, 'index');
  await sample();
  await (await sample()).prepare();
  const pages = readdirSync(index);
  for (const name of pages) renameSync(join(index, name), join(index, `${name}-earlier`));
  await new History({ paths }).prepare();
  expect(readdirSync(index)).toEqual(pages);
});

test('an empty history is open, and has nothing', async () => {
  const history = new History({ paths });
  expect([await history.status(), await history.list({}, 5), await history.get('x')]).toEqual([
    'open',
    [],
    undefined,
  ]);
});

test('filters choose the same calls, newest first in a list and oldest first as records', async () => {
  const history = await sample();
  const cases = [
    [{}, 'running seen lost shell plain'],
    [{ discovery: true, until: 20 }, 'plain start'],
    [{ text: 'test SHELL' }, 'shell'],
    [{ text: 'nowhere' }, ''],
    [{ text: 'verified' }, ''],
    [{ text: 'patch' }, ''],
    [{ text: 'unknown' }, 'seen lost'],
    [{ text: 'effect_unknown' }, 'seen lost'],
    [{ agent: 'coder' }, 'shell'],
    [{ helper: null }, 'shell'],
    [{ helper: 'notes', since: 40 }, 'running seen'],
    [{ session: 'two' }, 'shell'],
    [{ health: 'effect_unknown' }, 'seen lost'],
    [{ health: ['working', 'unverified'] }, 'running shell plain'],
    [{ needsAttention: true }, 'lost'],
  ];
  for (const [filter, expected] of cases) {
    expect(idsOf(await history.list(filter, 10)).join(' ')).toBe(expected);
    expect(
      idsOf(await collect(history.records(filter)))
        .reverse()
        .join(' '),
    ).toBe(expected);
  }
  expect(idsOf(await history.list({}, 2))).toEqual(['running', 'seen']);
});

test("a wait is found by its job's command, which is what its row shows", async () => {
  const journal = openJournal(paths);
  const job = '0123456789abcdef';
  const builtIn = (name, args) => ({ helper: null, name, arguments: args });
  writeCall(journal, job, { at: 10, open: true, received: builtIn('shell', { command: 'make all' }) });
  journal.append({ kind: 'promoted', call_id: job, at: 12 });
  writeCall(journal, 'wait', { at: 20, received: builtIn('job_wait', { job }) });
  writeCall(journal, 'other', { at: 30, received: builtIn('job_wait', { job: 'f'.repeat(16) }) });
  await journal.close();
  const history = new History({ paths });
  const filter = { text: 'waited for make all' };
  expect(idsOf(await history.list(filter, 10))).toEqual(['wait']);
  expect(idsOf(await collect(history.records(filter)))).toEqual(['wait']);
});

test('a session sums up its calls, files and commands', async () => {
  expect(await (await sample()).sessions({}, 10)).toEqual([
    {
      session_id: 'session',
      agent: 'agent',
      first_at: 10,
      last_at: 50,
      calls: 4,
      open: 1,
      needs_attention: 1,
      failed: 0,
      commands: 0,
      files: ['/a'],
    },
    expect.objectContaining({ session_id: 'two', calls: 1, commands: 1 }),
  ]);
});

test('the index is used, and is rebuilt when it is lost or damaged', async () => {
  const rows = await (await sample()).list({}, 10);
  const index = join(paths.state, 'index');
  writeFileSync(join(index, readdirSync(index)[0]), 'damaged');
  expect(await new History({ paths }).list({}, 10)).toEqual(rows);
  rmSync(index, { recursive: true });
  expect(await new History({ paths }).list({}, 10)).toEqual(rows);

  const segment = join(journalOf(paths), readdirSync(journalOf(paths))[0]);
  writeFileSync(
    segment,
    readFileSync(segment, 'utf8').replaceAll('\tcall\t', '\t    \t').replaceAll('"call"', '"none"'),
  );
  expect(await new History({ paths }).list({}, 10)).toEqual(rows);
});

test('the first rows need only the newest segments, and pruned segments leave the index', async () => {
  const journal = openJournal(paths, { journalBytes: 200_000 });
  const history = new History({ paths, journal });
  const index = () => readdirSync(join(paths.state, 'index')).map((name) => name.replace(/\..*/, '.log'));
  for (let n = 0; n < 100; n++) writeCall(journal, `c${n}`, { at: n });
  expect(idsOf(await history.list({}, 2))).toEqual(['c99', 'c98']);
  expect(index().length).toBeLessThanOrEqual(2);
  expect(await history.list({}, 500)).toHaveLength(100);

  for (let n = 100; n < 400; n++) writeCall(journal, `c${n}`, { at: n });
  expect(idsOf(await history.list({}, 500))).not.toContain('c99');
  expect(index()).toEqual(readdirSync(journalOf(paths)));
  await journal.close();
});

test('a change is announced, from this host and from another', async () => {
  const [ours, theirs] = [openJournal(paths), openJournal(paths)];
  const history = new History({ paths, journal: ours });
  let shown = [];
  history.on('change', async () => (shown = idsOf(await history.list({}, 5))));
  writeCall(theirs, 'theirs', { at: 1 });
  await expect.poll(() => shown).toEqual(['theirs']);
  ours.append(callEvents('ours')[0]);
  await expect.poll(() => shown).toEqual(['ours', 'theirs']);
  history.close();
  await Promise.all([ours.close(), theirs.close()]);
});

test('through any mix of hosts, rotations and late events, every view agrees with folding the events', async () => {
  const step = fc.record({
    act: fc.constantFrom('begin', 'begin', 'begin', 'end', 'end', 'acknowledge', 'doubt', 'restart', 'look'),
    host: fc.nat(1),
    pick: fc.nat(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 60 }), async (steps) => {
      rmSync(paths.state, { recursive: true, force: true });
      const open = () => openJournal(paths, { journalBytes: 800_000 });
      const hosts = [open(), open()];
      const history = new History({ paths });
      const calls = new Map();
      const ended = [];
      const running = [];

      async function compare(view) {
        const records = [...calls.values()].map((own) => recordOf(own));
        const rows = records.map(summarize).reverse();
        expect(await view.list({}, 3)).toEqual(rows.slice(0, 3));
        const troubled = rows.filter(
          ({ health, acknowledged }) => health === 'effect_unknown' && !acknowledged,
        );
        // Scans that overlap answer for each other.
        const early = view.list({ needsAttention: true }, 100);
        expect(await view.get(records.at(-1)?.call_id)).toEqual(records.at(-1));
        expect((await view.sessions({}, 1))[0]?.open ?? 0).toBe(running.length);
        expect(await early).toEqual(troubled);
        expect(await view.get(records[0]?.call_id)).toEqual(records[0]);
        return records;
      }

      for (const [at, { act, host, pick }] of steps.entries()) {
        const write = (call_id, facts) => {
          const events = facts.map((fact) => ({ ...fact, call_id, at }));
          calls.set(call_id, [...(calls.get(call_id) ?? []), ...events]);
          for (const event of events) hosts[host].append(event);
          hosts[host].flush();
        };
        if (act === 'begin') {
          running.push(`c${at}`);
          write(
            `c${at}`,
            callEvents('', { received: { arguments: 'x'.repeat(pick % 3 ? 5 : 40_000) } }).slice(0, 4),
          );
        } else if (act === 'end' && running.length > 0) {
          ended.push(...running.splice(pick % running.length, 1));
          write(ended.at(-1), callEvents('', { ending: pick % 2 ? lost : {} }).slice(4));
        } else if (act === 'acknowledge' && ended.length > 0)
          write(ended[pick % ended.length], [{ kind: 'acknowledged' }]);
        else if (act === 'doubt' && ended.length > 0)
          write(ended[pick % ended.length], [{ kind: 'evidence', evidence: LOST }]);
        else if (act === 'restart') hosts[host] = await hosts[host].close().then(open);
        else if (act === 'look') await compare(history);
      }
      await Promise.all(hosts.map((journal) => journal.close()));
      await compare(history);
      expect(await collect(history.records())).toEqual(await compare(new History({ paths })));
    }),
    { numRuns: 8, endOnFailure: true },
  );
});
