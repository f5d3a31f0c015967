import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { History } from '../../src/records/history';
import { journalOf } from '../../src/records/verification';
import { openJournal, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

const HOSTILE = 'a\u001b[2J\u202eb';
let workspace, cli;
beforeEach(async () => {
  ({ cli } = workspace = scratch());
  const journal = openJournal(workspace.paths);
  writeCall(journal, 'start', { at: 1, received: { discovery: true } });
  writeCall(journal, 'old', { at: 2 });
  writeCall(journal, 'new', {
    received: { agent: HOSTILE, arguments: { command: `${HOSTILE}\nsecond line` } },
  });
  await journal.close();
});
afterEach(() => workspace.remove());

const ids = async (...flags) => (await workspace.records(...flags)).map(({ call_id }) => call_id);

test('log prints one call a line, oldest first, as plain text, and discovery only on request', async () => {
  expect((await cli(['log'])).stdout.split('\n')).toEqual([
    expect.stringMatching(/old +unverified +0 ms +agent +notes__write +text of old$/),
    expect.stringContaining('a⟨ESC⟩[2J⟨U+202E⟩b second line'),
    '',
  ]);
  expect(await ids('--discovery', '--until', '1h')).toEqual(['start', 'old']);
  expect(await cli(['log', '--since', 'soon'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Give a time'),
  });
});

test('health reads a time as log does', async () => {
  expect((await cli(['health', '--since', '100000d'])).stdout).toContain('notes__write');
  expect((await cli(['health', '--since', '2999-01-01'])).stdout).toBe('No call has been dispatched.\n');
});

test('export takes its format from the name, and overwrites nothing', async () => {
  expect(await cli(['export', 'calls.csv', '--no-content', '--agent', 'agent'])).toMatchObject({ status: 0 });
  expect(await cli(['export', 'calls.csv'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('exists'),
  });
  const lines = readFileSync(join(workspace.folder, 'calls.csv'), 'utf8').trim().split('\r\n');
  expect(lines).toEqual([
    expect.not.stringContaining('arguments'),
    expect.stringContaining('"old","session"'),
  ]);
});

test('verify prints a head that it can check, and fails on a changed entry, as log does', async () => {
  const [, head] = /^Head: (.+)$/m.exec((await cli(['verify'])).stdout);
  expect(await cli(['verify', workspace.home, '--head', head])).toMatchObject({ status: 0 });
  expect(await cli(['verify', workspace.folder])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no journal'),
  });

  const folder = journalOf(workspace.paths);
  const file = join(folder, readdirSync(folder)[0]);
  writeFileSync(file, readFileSync(file, 'utf8').replace('operation-old"}]\t', '$&AAAA'));
  expect(await cli(['verify', folder])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/Entry 3 of .* was changed/),
  });
  expect(await cli(['log'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('new'),
    stderr: expect.stringContaining('damaged'),
  });
});

test.each([
  ['cut short', (file) => truncateSync(file, statSync(file).size >> 1)],
  ['removed', rmSync],
])('log, export and health say so if a segment is %s, and print what is left', async (_, damage) => {
  const journal = openJournal(workspace.paths);
  writeCall(journal, 'later');
  await journal.close();
  const history = new History({ paths: workspace.paths });
  expect(await history.damage()).toBeUndefined();
  const folder = journalOf(workspace.paths);
  damage(join(folder, readdirSync(folder).sort()[0]));
  expect(await history.damage()).toContain('calls may be missing');
  for (const result of await Promise.all(['log', 'export', 'health'].map((command) => cli([command]))))
    expect(result).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('later'),
      stderr: expect.stringContaining('calls may be missing'),
    });
});

test('without its key log says how to unlock, and a backup does', async () => {
  const input = 'a long passphrase\r\n';
  expect(await cli(['key', 'backup', 'key.json'], { input })).toMatchObject({ status: 0 });
  rmSync(join(workspace.home, 'keys', 'reading'), { recursive: true });
  expect(await cli(['log'])).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/locked.*key unlock/),
  });
  expect(await cli(['log', '--key', 'key.json'], { input })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('text of old'),
  });
  expect((await cli(['key', 'status'])).stdout).toContain('not in its file');
  expect(await cli(['key', 'unlock', 'key.json'], { input: input.trim() })).toMatchObject({ status: 0 });
  expect(await ids()).toEqual(['old', 'new']);
});
