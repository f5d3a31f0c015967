import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { changeTimeOf, hasCoarseTimes, latestChangeOf } from '../../src/fs/file-times';
import { cachedRead } from '../../src/state/cached-read';
import { tracking } from './harness';

/** What Node gives on Windows for a ctime that is not kept. */
const NO_CTIME = Date.UTC(1601, 0, 1);

// A test cannot mount a FAT volume. So the workspace's files are real, and their times are given as FAT keeps them.
let own;
beforeAll(async () => {
  own = await tracking();
  for (const name of ['lstatSync', 'statSync']) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementation((path, options) => {
      const stats = real(path, options);
      if (!stats || options?.bigint || !String(path).startsWith(own.folder)) return stats;
      const mtimeMs = stats.isDirectory() ? Date.UTC(2020, 0, 1) : stats.mtimeMs - (stats.mtimeMs % 2000);
      return Object.assign(stats, { ctimeMs: NO_CTIME, mtimeMs }, stats.isDirectory() && { size: 0 });
    });
  }
  syncBuiltinESMExports();
});
afterAll(async () => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
  await own.stop();
});

test('on FAT, new files and quick edits of the same size are recorded and undone', async () => {
  const { sh, tree } = own.project({ 'src/a': '0\n' });
  await sh('echo 1 > src/a');
  const before = tree();
  const { files, callId } = await sh('echo 2 > src/a; echo new > src/b');
  expect(files).toEqual(['edited src/a', 'created src/b']);
  await own.undo(callId);
  expect(tree()).toEqual(before);
});

test('on FAT, a cached read follows a file and a folder', () => {
  const { folder, at, put, read } = own.project({ a: '0' });
  const text = cachedRead(at('a'), () => read('a'), '', 0);
  const names = cachedRead(folder, () => fs.readdirSync(folder), [], 0);
  expect([text(), names()]).toEqual(['0', ['a']]);
  put({ a: '1', b: '' });
  expect([text(), names()]).toEqual(['1', ['a', 'b']]);
});

test.each([
  ['ext4, APFS and NTFS', 5000.25, 9000, false, 5000.25, 5000.25],
  ['exFAT', 5010, 5010, true, 5010, 7010],
  ['FAT on Windows', NO_CTIME, 6000, true, 6000, 8000],
])('the times of %s', (_, ctimeMs, mtimeMs, ...expected) => {
  expect([hasCoarseTimes, changeTimeOf, latestChangeOf].map((of) => of({ ctimeMs, mtimeMs }))).toEqual(
    expected,
  );
});
