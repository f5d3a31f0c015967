// A store that holds very many small changes.
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { BoundedFolder } from '../../src/changes/store/bounded-folder';
import { JsonFileStore } from '../../src/state/json-file-store';
import { WORKSPACE_STORES } from '../../src/state/stores';
import { ownHost } from '../fixtures/own-host';
import { scratch } from '../fixtures/workspace';

test.each([
  ['a small file counts as the block that it takes on the disk', 10 * 4096, undefined],
  ['the number of files is bounded too', 2 ** 30, 10],
])('%s', (_, undoBytes, mostFiles) => {
  const { root, remove } = scratch();
  onTestFinished(remove);
  const open = () => new BoundedFolder(join(root, 'undo'), () => ({ undoBytes, undoDays: 7 }), mostFiles);
  // The second is a new host's, which measures the folder anew.
  for (const [host, folder] of [open(), open()].entries()) {
    for (let index = 0; index < 15; index++) {
      folder.replace(`set-${host}-${index}`, Buffer.from('small'));
      expect(folder.names().length).toBeLessThanOrEqual(10);
    }
    expect(folder.names()).toContain(`set-${host}-14`);
  }
});

test('a host that starts does not list the store for each effect that is unknown', async () => {
  const listings = vi.spyOn(BoundedFolder.prototype, 'names');
  onTestFinished(() => listings.mockRestore());
  const own = await ownHost(({ paths }) => {
    const effects = new JsonFileStore(join(paths.state, WORKSPACE_STORES.unresolvedEffects), z.unknown());
    for (let index = 0; index < 30; index++)
      effects.set(`${index}`, [{ callId: `call${index}`, sentAt: 1, effect: 'unknown' }], { fsync: false });
    return {};
  });
  onTestFinished(own.stop);
  expect(own.host.unresolved.all()).toHaveLength(30);
  expect(listings.mock.calls.length).toBeLessThan(5);
});
