import { mkdirSync, readFileSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import JSZip from 'jszip';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { withManualHint, withoutRelativeLinks, writeManual } from '../scripts/package/manual.mjs';
import { checkout } from '../scripts/programs.mjs';
import { packageExtension, SIZE_LIMIT } from '../scripts/vsix.mjs';
import { installLauncher } from '../src/agents/launcher';
import { put } from './config/home';
import { patient } from './fixtures/config-file.mjs';
import { expectInstalledCliToWork, npm } from './fixtures/installed-cli';
import { deadLinks, linksOf } from './fixtures/markdown-links';
import { scratch } from './fixtures/workspace';

const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));

describe('the .vsix', () => {
  let space, vsix, extension, files;
  const read = (file) => readFileSync(join(extension, file), 'utf8');

  async function unpack(folder) {
    const entries = Object.values((await JSZip.loadAsync(readFileSync(vsix))).files);
    const own = entries.filter(({ name }) => name.startsWith('extension/'));
    for (const entry of own) {
      const file = join(folder, relative('extension', entry.name));
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, await entry.async('nodebuffer'), { mode: entry.unixPermissions });
    }
    return own.map(({ name }) => name.replace('extension/', ''));
  }

  beforeAll(async () => {
    space = scratch(patient({ approvals: { default: 'allow' } }));
    // A run with editor tests has packaged it already.
    const installed = process.env.CALLKEEPER_TEST_EXTENSIONS;
    vsix = join(installed ? dirname(installed) : space.root, 'callkeeper.vsix');
    if (!installed) await packageExtension(vsix);
    extension = join(space.root, 'extensions', 'callkeeper.callkeeper-1.0.0');
    files = await unpack(extension);
  });
  afterAll(() => space.remove());

  test('is small, and holds every file that the manifest names and nothing stray', () => {
    expect(statSync(vsix).size).toBeLessThan(SIZE_LIMIT);
    const named = JSON.stringify(manifest).match(/(?<="((node )?\.\/)?)(media|dist)\/[^"]+/g);
    const bundles = readdirSync(join(checkout, 'dist')).filter((name) => name.endsWith('.js'));
    expect(named).toContain('dist/uninstall.js');
    expect(files).toEqual(expect.arrayContaining([...named, ...bundles.map((name) => `dist/${name}`)]));
    expect(files.filter((file) => !/^(dist|media|manual)\//.test(file)).sort()).toEqual([
      'LICENSE.txt',
      'ThirdPartyNotices.txt',
      'changelog.md',
      'package.json',
      'readme.md',
    ]);
    expect(files.filter((file) => /\.map$|node_modules/.test(file))).toEqual([]);
    expect(files.filter((file) => file.endsWith('.node'))).toHaveLength(process.platform === 'win32' ? 1 : 0);
  });

  test('has the licence of what is bundled, of what that has inlined, and of its programs', () => {
    const notices = read('ThirdPartyNotices.txt').split(/^={80}\n\n/m);
    for (const name of ['zod', 'undici', '@modelcontextprotocol/server', 'ajv', 'koffi', '@vscode/ripgrep'])
      expect(notices.find((notice) => notice.startsWith(`${name} `))).toMatch(/Copyright/);
    expect(notices.filter((notice) => notice.startsWith('vitest '))).toEqual([]);
  });

  test('names every Rust crate whose source paths show in its ripgrep', () => {
    const program = readFileSync(
      join(
        extension,
        files.find((file) => file.startsWith('dist/ripgrep/')),
      ),
      'latin1',
    );
    const crates = [...program.matchAll(/[\\/]([a-z][\w-]{1,40})-\d+\.\d+\.\d+[\\/]src/g)].map(
      ([, name]) => name,
    );
    const notice = /^ripgrep and the Rust crates[^]*?^Permission/m.exec(read('ThirdPartyNotices.txt'))[0];
    expect(crates).toContain('memchr');
    expect(notice.split(/[\s,]+/)).toEqual(expect.arrayContaining([...new Set(crates)]));
  });

  test.each(['readme.md', 'changelog.md'])('has in %s only what the Extensions view can open', (file) => {
    const works = ({ url, isPicture }) => (isPicture ? /^https:/ : /^(https?|mailto):/).test(url);
    expect(linksOf(read(file)).filter((link) => !works(link))).toEqual([]);
    expect(read(file)).toContain(file === 'readme.md' ? 'Callkeeper: Open Manual' : '# Changelog');
  });

  test('has the whole manual, with no dead link or picture', () => {
    const pages = readdirSync(join(checkout, 'docs'), { recursive: true }).filter((name) =>
      name.endsWith('.md'),
    );
    const packaged = ['README.md', ...pages.map((name) => `docs/${name.replaceAll('\\', '/')}`)];
    expect(files).toEqual(expect.arrayContaining(packaged.map((page) => `manual/${page}`)));
    expect(deadLinks(join(extension, 'manual'))).toEqual([]);
  });

  test('has a command that lists and searches with no editor, also after an update deletes its files', async () => {
    put(join(space.folder, 'notes.txt'), 'a needle\n');
    const dist = join(extension, 'dist');
    const command = await installLauncher({ home: space.home, node: process.execPath, dist });
    const agent = new Client({ name: 'test-agent', version: '1.0.0' });
    await agent.connect(
      new StdioClientTransport({ command, args: ['connect'], cwd: space.folder, env: space.env }),
    );
    onTestFinished(() => agent.close());
    const view = async (more?) =>
      (await agent.callTool({ name: 'view', arguments: { path: '.', ...more } })).content[0].text;
    expect(await view()).toContain('notes.txt');
    expect(await view({ content: 'needle' })).toContain('a needle');

    const updated = extension.replace(/1\.0\.0$/, '1.0.1');
    renameSync(extension, updated);
    extension = updated;
    expect(await view({ content: 'needle' })).toContain('a needle');
  });
});

test('links in the Extensions view become their text, and code stays as it is', () => {
  const code = '`[a](b.md)`\n\n```\n![a](b.png)\n```\n';
  const markdown = `![shot](a.png)[**A** b](docs/a.md#c), [r][], [web](https://example.org) ${code}\n[r]: b.md\n`;
  expect(withoutRelativeLinks(markdown)).toBe(`**A** b, r, [web](https://example.org) ${code}\n[r]: b.md\n`);
  expect(withManualHint('# A\n\nText.\n\n## B\n')).toMatch(/Text\.\s+.*Open Manual.*\s+## B/);
});

test('the manual takes whatever its pages link to, and its dead links are found', () => {
  const { root, folder, remove } = scratch();
  onTestFinished(remove);
  const pages = {
    'README.md':
      '[Changes](CHANGELOG.md), [all](docs/reference/), ![x](<media/a b.png>), [gone](docs/gone.md)',
    'CHANGELOG.md': '[Key](docs/reference/keys.md#the-path-key) [No key](docs/reference/keys.md#none)',
    'docs/reference/keys.md':
      '# The `path` key\n![x](../../media/a%20b.png) ![y](no.png) <img src="../../LICENSE">',
    'media/a b.png': 'picture',
    LICENSE: 'text',
  };
  for (const [name, text] of Object.entries(pages)) put(join(folder, name), text);
  writeManual(folder, join(root, 'manual'));
  expect(deadLinks(join(root, 'manual')).sort()).toEqual([
    'CHANGELOG.md: docs/reference/keys.md#none',
    'README.md: docs/gone.md',
    'docs/reference/keys.md: ../../LICENSE',
    'docs/reference/keys.md: no.png',
  ]);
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
