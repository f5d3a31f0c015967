import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFiles, PackageManager } from '@vscode/vsce';
import { expect, onTestFinished, test } from 'vitest';
import { checkout } from '../scripts/programs.mjs';
import { packageExtension } from '../scripts/vsix.mjs';
import { expectInstalledCliToWork, npm } from './fixtures/installed-cli';
import { scratch } from './fixtures/workspace';

const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));

function workspace() {
  const made = scratch();
  onTestFinished(made.remove);
  return made;
}

test('the .vsix is small, has no node_modules, and holds every file that the manifest names', async () => {
  // A run with editor tests has packaged it already.
  const installed = process.env.CALLKEEPER_TEST_EXTENSIONS;
  const vsix = join(installed ? dirname(installed) : workspace().root, 'callkeeper.vsix');
  if (!installed) await packageExtension(vsix);
  expect(statSync(vsix).size).toBeLessThan(3_000_000);

  const files = await listFiles({ cwd: checkout, packageManager: PackageManager.None });
  const named = JSON.stringify(manifest).match(/(?<="(\.\/)?)(media|dist)\/[^"]+/g);
  expect(files).toEqual(
    expect.arrayContaining([
      ...named,
      ...['warden', 'program', 'connect', 'hook'].map((name) => `dist/${name}.js`),
    ]),
  );
  expect(files.filter((file) => !/^(dist|media)\/|^(package\.json|README\.md|LICENSE)$/.test(file))).toEqual(
    [],
  );
});

async function tarball(root) {
  const [{ filename }] = JSON.parse(
    await npm(['pack', '--json', '--ignore-scripts', '--pack-destination', root], checkout),
  );
  return join(root, filename);
}

test('the CLI works when installed from npm pack', { timeout: 480_000 }, () =>
  expectInstalledCliToWork(tarball),
);
