import { execFile } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { listFiles, PackageManager } from '@vscode/vsce';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { checkout } from '../scripts/programs.mjs';
import { packageExtension } from '../scripts/vsix.mjs';
import { patient } from './fixtures/config-file.mjs';
import { scratch } from './fixtures/workspace';

const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));

async function npm(args, cwd) {
  // An install from git runs the install script of keytar, which vsce can do without. These make that fail at
  // once, where it would download a binary or Node's headers.
  const env = { ...process.env, npm_config_build_from_source: 'true', npm_config_nodedir: cwd };
  return (await promisify(execFile)('npm', args, { cwd, env })).stdout;
}

function workspace() {
  const made = scratch(patient({ approvals: { default: 'allow' } }));
  onTestFinished(made.remove);
  return made;
}

test('the .vsix is small, has no node_modules, and holds every file that the manifest names', async () => {
  // A run with editor tests has packaged it already.
  const installed = process.env.CALLKEEPER_TEST_EXTENSIONS;
  const vsix = join(installed ? dirname(installed) : workspace().root, 'callkeeper.vsix');
  if (!installed) await packageExtension(vsix);
  expect(statSync(vsix).size).toBeLessThan(1_500_000);

  const files = await listFiles({ cwd: checkout, packageManager: PackageManager.None });
  const named = JSON.stringify(manifest).match(/(?<="(\.\/)?)(media|dist)\/[^"]+/g);
  expect(files).toEqual(expect.arrayContaining([...named, 'dist/warden.js', 'dist/program.js']));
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

test.for([
  ['npm pack', tarball],
  ['a local git URL', () => `git+${pathToFileURL(checkout)}`],
])('the CLI works when installed from %s', { timeout: 480_000 }, async ([, source]) => {
  const { root, folder, env } = workspace();
  const flags = ['--prefer-offline', '--no-audit', '--no-fund'];
  await npm(['install', ...flags, '--prefix', join(root, 'installed'), await source(root)], root);
  writeFileSync(join(folder, 'notes.txt'), 'a needle\n');

  const agent = new Client({ name: 'test-agent', version: '1.0.0' });
  const command = join(root, 'installed', 'node_modules', '.bin', 'callkeeper');
  await agent.connect(new StdioClientTransport({ command, args: ['connect'], cwd: folder, env }));
  onTestFinished(() => agent.close());

  // Between them, these need cli.js, program.js, warden.js and ripgrep.
  const ran = await agent.callTool({ name: 'shell', arguments: { command: 'echo installed' } });
  const found = await agent.callTool({ name: 'view', arguments: { path: '.', content: 'needle' } });
  expect(ran.content[0].text).toContain('installed');
  expect(found.content[0].text).toContain('a needle');
});
