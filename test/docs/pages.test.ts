import GithubSlugger from 'github-slugger';
import MarkdownIt from 'markdown-it';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program';

const filesIn = (folder, options?) => readdirSync(folder, options).map((name) => join(folder, name));
const isPage = (file) => file.endsWith('.md');
const read = (file) => readFileSync(file, 'utf8');

const PAGES = [...filesIn('.'), ...filesIn('docs', { recursive: true })].filter(isPage);
const GUIDES = filesIn('docs').filter(isPage);

const blocksOf = (page) => new MarkdownIt().parse(read(page), {});
const tokensOf = (page) => blocksOf(page).flatMap((block) => block.children ?? block);

function anchorsOf(page) {
  const slugger = new GithubSlugger();
  return blocksOf(page)
    .filter((_, at, blocks) => blocks[at - 1]?.type === 'heading_open')
    .map(({ children }) => slugger.slug(children.map(({ content }) => content).join('')));
}

const LINKS = PAGES.flatMap((page) =>
  tokensOf(page)
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .filter((url) => !url.startsWith('https://'))
    .map((url) => {
      const [path, anchor] = decodeURI(url).split('#');
      return { page, url, anchor, file: path ? join(dirname(page), path) : page };
    }),
);

test('no link, anchor or picture is dead', () => {
  const dead = LINKS.filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(dead.map(({ page, url }) => `${page}: ${url}`)).toEqual([]);
});

test('the index leads to every page, and some page shows every screenshot', () => {
  const index = join('docs', 'README.md');
  const listed = LINKS.filter(({ page }) => page === index).map(({ file }) => file);
  expect(PAGES.filter((page) => page.startsWith('docs') && page !== index && !listed.includes(page))).toEqual(
    [],
  );
  expect(filesIn('media/screenshots').filter((shot) => !LINKS.some(({ file }) => file === shot))).toEqual([]);
});

test('every file of the repository that a page names exists', () => {
  const named = ['ARCHITECTURE.md', 'CONTRIBUTING.md', ...filesIn('docs/reference')]
    .flatMap(tokensOf)
    .filter(({ type, content }) => type === 'code_inline' && /^(src|test|scripts)\/[\w./-]+$/.test(content));
  expect(named.length).toBeGreaterThan(0);
  expect(named.map(({ content }) => content).filter((path) => !existsSync(path))).toEqual([]);
});

test('every command and option that a page shows exists', () => {
  const program = createProgram();
  const lines = PAGES.flatMap(tokensOf)
    .filter(({ type }) => type === 'code_inline' || type === 'fence')
    .flatMap(({ content }) => content.match(/^callkeeper [a-z][^#'\n]*/gm) ?? []);
  const isKnown = (line) => {
    let command = program;
    for (const word of line.split(' ').slice(1)) {
      const next = command.commands.find((one) => one.name() === word);
      if (next) command = next;
      else if (command === program) return false;
      else if (word.startsWith('--') && !command.options.some(({ long }) => long === word)) return false;
    }
    return true;
  };
  expect(lines.length).toBeGreaterThan(0);
  expect(lines.filter((line) => !isKnown(line))).toEqual([]);
});

test('the guides are a short read', () => {
  expect(GUIDES.flatMap((page) => read(page).match(/\S*\w\S*/g)).length).toBeLessThan(5000);
});
