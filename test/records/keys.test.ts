import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { History } from '../../src/records/history';
import { backUpKey, openBackup } from '../../src/records/keys/backup';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { openJournal, writeCall } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

const PASSPHRASE = 'caf\u00e9 8ch';
let workspace, paths, backup;
beforeEach(async () => {
  ({ paths } = workspace = scratch());
  backup = join(workspace.root, 'backup.json');
  await record('first');
});
afterEach(() => workspace.remove());

async function record(id) {
  const journal = openJournal(paths);
  writeCall(journal, id);
  await journal.close();
}

function vault() {
  const values = new Map();
  return { get: async (name) => values.get(name), set: async (name, value) => void values.set(name, value) };
}

const seenBy = async (history) => [
  await history.status(),
  ...(await history.list({}, 9)).map(({ call_id }) => call_id),
];

test('the key moves into the vault after a backup; without it history is locked, recording goes on, and the backup unlocks it', async () => {
  const editor = new History({ paths, secrets: { editorVault: vault() } });
  expect(await editor.keys.location()).toBe('file');
  const [key] = await editor.keys.available();
  await editor.moveKeyToEditor(backup, PASSPHRASE);
  expect(await editor.keys.location()).toBe('editor');
  expect(readdirSync(join(workspace.home, 'keys', 'reading'))).toEqual([]);
  expect(readFileSync(backup, 'utf8')).not.toContain(key.private);

  await record('second');
  expect(await seenBy(editor)).toEqual(['open', 'second', 'first']);
  const forgetful = new History({ paths, secrets: { editorVault: vault() } });
  expect(await seenBy(forgetful)).toEqual(['locked']);
  expect(await forgetful.keys.location()).toBe('missing');

  await expect(forgetful.unlock(backup, 'not the one', 'editor')).rejects.toThrow('passphrase is wrong');
  await forgetful.unlock(backup, PASSPHRASE.normalize('NFD'), 'editor');
  expect(await seenBy(forgetful)).toEqual(['open', 'second', 'first']);
});

test('the file stays if the passphrase is short, the backup exists, or the vault keeps nothing', async () => {
  const history = new History({ paths, secrets: { editorVault: { ...vault(), set: async () => {} } } });
  await expect(history.moveKeyToEditor(backup, PASSPHRASE.slice(1))).rejects.toThrow('at least 8');
  await expect(history.moveKeyToEditor(backup, PASSPHRASE)).rejects.toThrow('did not keep');
  await expect(history.moveKeyToEditor(backup, PASSPHRASE)).rejects.toThrow('exists');
  expect(await seenBy(new History({ paths }))).toEqual(['open', 'first']);
});

test('when every key is lost, new ones are made, and a backup brings the old history back beside the new', async () => {
  const history = new History({ paths });
  await backUpKey(history.keys, backup, PASSPHRASE);
  rmSync(join(workspace.home, 'keys'), { recursive: true });
  await record('second');
  expect(await seenBy(history)).toEqual(['locked', 'second']);
  expect((await verifyJournal(journalOf(paths))).fault).toBeUndefined();

  writeFileSync(backup, `\ufeff${readFileSync(backup, 'utf8').replaceAll('\n', '\r\n')}`);
  await history.unlock(backup, PASSPHRASE, 'file');
  expect(await seenBy(history)).toEqual(['open', 'second', 'first']);
});

test('a file that is no backup is named', async () => {
  writeFileSync(backup, '{}');
  await expect(openBackup(backup, PASSPHRASE)).rejects.toThrow(`${backup} is not a backup`);
});
