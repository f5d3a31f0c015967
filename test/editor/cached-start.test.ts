import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundleFixture } from '../fixtures/bundle';
import { scratch } from '../fixtures/workspace';

// With `wait`, it stays until the cache has been written.
const START = `const [, main, fsPath, wait] = process.argv;
require(main).activate({ globalStorageUri: { fsPath } });
if (wait) setTimeout(() => {}, 1500);`;

test('compiled code is kept, and never stands in for another source, nor runs once it is damaged', () => {
  const { root, home, remove } = scratch();
  onTestFinished(remove);
  const main = bundleFixture('../../src/editor/cached-start.ts', root);
  const cache = join(home, 'code-cache');
  writeFileSync(join(root, 'editor-extension.js'), "exports.activate = require('./editor.js').activate;");
  // It also prints as it is evaluated, which must happen once.
  const install = (word) =>
    writeFileSync(
      join(root, 'editor.js'),
      `process.stdout.write('${word}'); module.exports = { activate: () => console.log() };`,
    );
  const start = (...wait) =>
    execFileSync(process.execPath, ['-e', START, main, home, ...wait])
      .toString()
      .trim();

  install('older');
  expect(start('wait')).toBe('older');
  const { mtimeMs } = statSync(cache);
  expect([start('wait'), statSync(cache).mtimeMs]).toEqual(['older', mtimeMs]);

  install('newer');
  expect(start()).toBe('newer');
  install('older');
  writeFileSync(cache, readFileSync(cache, 'latin1').replace('older', 'wrong'), 'latin1');
  expect(readFileSync(cache, 'latin1')).toContain('wrong');
  expect(start()).toBe('older');
});
