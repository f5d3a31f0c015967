import { createVSIX } from '@vscode/vsce';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { withManualHint, withoutRelativeLinks, writeManual } from './package/manual.mjs';
import { addNativeFiles } from './package/targets.mjs';
import { checkout } from './programs.mjs';

/**
 * The .vsix is about 4.7 MB: ripgrep 2.3, the bundles 1.8, and the manual with its pictures. koffi adds 0.4 on
 * Windows, where ripgrep is smaller. A second copy of the bundles or of ripgrep would pass this.
 */
export const SIZE_LIMIT = 5_500_000;

const read = (file) => readFileSync(join(checkout, file), 'utf8');
const manifest = JSON.parse(read('package.json'));

const filesIn = (folder, pattern) =>
  readdirSync(join(checkout, folder))
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

async function stage(folder, target) {
  const copied = [
    ...filesIn('dist', /\.js$/),
    ...filesIn('media', /\.|^walkthrough$/),
    'LICENSE',
    'package.json',
  ];
  for (const file of copied) await cp(join(checkout, file), join(folder, file), { recursive: true });
  await cp(join(checkout, 'dist/ThirdPartyNotices.txt'), join(folder, 'ThirdPartyNotices.txt'));
  addNativeFiles(join(folder, 'dist'), target);
  writeManual(checkout, join(folder, 'manual'));
  // Once the manifest names a repository, vsce points relative links there.
  const forView = manifest.repository ? (text) => text : withoutRelativeLinks;
  writeFileSync(join(folder, 'README.md'), withManualHint(forView(read('README.md'))));
  writeFileSync(join(folder, 'CHANGELOG.md'), forView(read('CHANGELOG.md')));
  // Without this file, vsce warns that nothing is left out.
  writeFileSync(join(folder, '.vscodeignore'), '');
}

/** Packages what is built in dist/, for one of the Marketplace's platforms or else for this machine. */
export async function packageExtension(packagePath, target) {
  const name = [manifest.name, target, manifest.version].filter(Boolean).join('-');
  const folder = mkdtempSync(join(tmpdir(), 'callkeeper-vsix-'));
  try {
    await stage(folder, target);
    await createVSIX({
      cwd: folder,
      packagePath: resolve(packagePath ?? join(checkout, `${name}.vsix`)),
      target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: Boolean(manifest.repository),
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
