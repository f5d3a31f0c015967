import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { History } from '../../src/records/history';
import { openBackup } from '../../src/records/keys/backup';
import { journalOf, verifyJournal } from '../../src/records/verification';
import { openJournal } from '../fixtures/journal';
import { scratch } from '../fixtures/workspace';

const samples = join(import.meta.dirname, '../fixtures/formats');

test('version 1 of the journal, its heads, claims, index, keys and key backup opens', async () => {
  const { home, remove } = scratch();
  onTestFinished(remove);
  cpSync(join(samples, 'journal'), home, { recursive: true });
  const paths = { home, state: join(home, 'workspaces', 'sample') };
  expect(await verifyJournal(journalOf(paths))).toMatchObject({ fault: undefined, segments: 2, notes: [] });

  const history = new History({ paths });
  expect(await history.list({}, 5)).toMatchObject([
    { call_id: 'job' },
    { call_id: 'ended' },
    { call_id: 'beside' },
  ]);
  expect(await history.get('ended')).toMatchObject({
    state: 'finished',
    arguments: { text: 'text of ended' },
  });
  expect(await openBackup(join(samples, 'key-backup/backup.json'), 'sample passphrase')).toEqual(
    await history.keys.available(),
  );

  const journal = openJournal(paths);
  const open = [];
  await journal.recover(async (calls) => void open.push(...calls));
  await journal.close();
  expect(open).toMatchObject([{ call_id: 'job', dispatched: true }]);
});
