import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EditorWindows } from '../../src/changes/editor-windows';
import { diffsOf } from '../../src/changes/review';
import { ChangeStore } from '../../src/changes/store/change-store';
import { Snapshot } from '../../src/changes/tree/snapshot';
import { SnapshotFile } from '../../src/changes/tree/snapshot-file';
import { UndoNotices } from '../../src/changes/undo/notices';
import { scratch } from '../fixtures/workspace';

const FORMATS = join(import.meta.dirname, '../fixtures/formats');

test('version 1 of a change set, its pack, the snapshot, a notice and a window’s saves opens', async () => {
  const { root, remove } = scratch();
  onTestFinished(remove);
  cpSync(join(FORMATS, 'changes'), root, { recursive: true });
  cpSync(join(FORMATS, 'sealed/keys'), join(root, 'keys'), { recursive: true });
  const paths = { home: root, state: root };
  const store = new ChangeStore(paths);

  const [{ path, before, after, uncertain }] = diffsOf(store, { session: 'session-1' });
  const texts = ['old\n', 'new\n'].map((last) => 'line\n'.repeat(500) + last);
  expect([before.read().toString(), after.read().toString()]).toEqual(texts);
  expect([path, uncertain]).toEqual(['/project/notes.txt', 'another call ran at the same time']);

  const snapshot = new Snapshot(['/project']);
  await new SnapshotFile(snapshot, store, { isDue: false }).load();
  expect([snapshot.changedSince(1), snapshot.changedSince(2)]).toEqual([[path], []]);
  expect(new EditorWindows(root).savedSince(0)).toEqual([path]);
  expect(new UndoNotices(paths).takeNotice('session-1')).toBe('[Callkeeper: The user undid your changes.]');
});
