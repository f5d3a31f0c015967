import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (file) => readFileSync(file, 'utf8');
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

/** The names in the first column of the table under a heading. */
function namesUnder(heading) {
  const section = read('ARCHITECTURE.md').split(`## ${heading}`)[1].split(/^## /m)[0];
  return found(section, /^\| (`[^|]*)/gm).flatMap((cell) => found(cell, /`(.+?)`/g));
}

test('the code map lists every folder, in the order that lint enforces', () => {
  const folders = namesUnder('Code map').flatMap((name) => (name.endsWith('/') ? name.slice(0, -1) : []));
  const present = readdirSync('src').filter((name) => !name.includes('.'));
  expect(folders.toSorted()).toEqual(present.sort());
  expect(folders).toEqual([
    ...found(read('.dependency-cruiser.cjs'), /^ {2}'(\w+)',/gm),
    'host',
    'cli',
    'editor',
  ]);
});

test('the table of bundles lists what the build makes', () => {
  const built = found(read('esbuild.mjs'), /\bbundle\('([\w-]+)'/g).map((name) => `${name}.js`);
  expect(namesUnder('Bundles').sort()).toEqual(built.sort());
});
