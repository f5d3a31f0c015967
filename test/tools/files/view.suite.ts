import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { idsIn, numbered, unhashed } from './harness';

const TREE = {
  '.gitignore': 'dist/\n*.log\n',
  '.hidden/note.ts': 'needle\n',
  'a.ts': 'one\nneedle here\nthree\n',
  'debug.log': 'needle\n',
  'dist/out.ts': 'needle\n',
  'logo.png': Buffer.from('needle\0\x01'),
  'src/b.js': 'NEEDLE',
  'src/deep/er/c.ts': 'a needle\n',
};

/** How `view` reads, wherever the files are. Tests that leave the host alone overlap, to hide SSH's latency. */
export function viewSuite(bench, project) {
  describe('view of a file', () => {
    it.concurrent('shows lines with ids, whole or by range', async ({ expect }) => {
      const { view, ids } = project({ f: numbered(5) });
      expect(await view('f')).toMatch(
        /^1:[\da-f]{4}\|line 1\n2:[\da-f]{4}\|line 2\n(.*\n){2}5:[\da-f]{4}\|line 5$/,
      );
      expect(unhashed(await view('f', { start: 2, end: 3 }))).toBe('[Lines 2-3 of 5.]\n2|line 2\n3|line 3');
      expect(unhashed(await view('f', { start: -2 }))).toBe('[Lines 4-5 of 5.]\n4|line 4\n5|line 5');
      expect(unhashed(await view('f', { start: (await ids('f'))[3], end: '-3' }))).toBe(
        '[Lines 3-3 of 5.]\n3|line 3',
      );
      expect(await view('f', { start: 6 })).toContain('has 5 lines, so there is no line 6');
      expect(await view('f', { start: 4, end: 2 })).toContain('The range is empty');
    });

    it.concurrent('says so when there is nothing to show', async ({ expect }) => {
      const { view, at } = project({
        empty: '',
        binary: Buffer.from([1, 0, 2]),
        wide: Buffer.from('\uFEFFtext', 'utf16le'),
        latin: Buffer.from('caf\xe9\n', 'latin1'),
      });
      mkdirSync(at('bare'));
      execFileSync('mkfifo', [at('pipe')]);
      expect(await view('empty')).toBe('empty is empty: it has no lines.');
      expect(await view('binary')).toContain('binary is a binary file of 3 bytes');
      expect(await view('wide')).toContain('wide is UTF-16 text');
      expect(await view('latin')).toContain('Bytes that are not UTF-8 are shown as \uFFFD');
      expect(await view('bare')).toMatch(/The folder is empty, .*: there are no files under \S+\/bare\./);
      expect(await view('gone')).toMatch(/\/gone does not exist/);
      expect(await view('pipe')).toContain('is a device, pipe or socket');
    });

    it('keeps within the limit, and its directions lead through the whole file', async () => {
      bench.configure({ output: { resultTextBytes: 3000 } });
      const { view, call } = project({ f: `${numbered(300)}${'é'.repeat(9000)}needle\nlast\n` });
      const seen = [];
      for (let start = 1; start;) {
        const { text, bounded } = await call('view', { path: 'f', start });
        expect([bounded, Buffer.byteLength(text) <= 3000, text.includes('\uFFFD')]).toEqual([
          true,
          true,
          false,
        ]);
        seen.push(...Object.keys(idsIn(text)).map(Number));
        start = Number(/Cut off: .* start (\d+)/.exec(text)?.[1]);
      }
      expect(seen).toEqual(Array.from({ length: 302 }, (_, index) => index + 1));
      const hit = await view('f', { content: 'needle' });
      expect(hit).toMatch(/éneedle \[line cut off: bytes \d+-18006 of 18006\]/);
      expect(idsIn(hit)[301]).toBe(idsIn(await view('f', { start: 301 }))[301]);
    });

    it('reads a range of a file too large to edit', async () => {
      bench.configure({ limits: { editableFileBytes: 1000 } });
      const { view } = project({ f: numbered(60_000) });
      expect(unhashed(await view('f', { start: 50_000, end: 50_000 }))).toBe(
        '[Lines 50000-50000 of a file of 648894 bytes.]\n50000|line 50000',
      );
      expect(unhashed(await view('f', { start: -1 }))).toBe(
        '[Lines 60000-60000 of 60000.]\n60000|line 60000',
      );
    });
  });
}

/** The part of `view` that depends on which programs the host has to search with. */
export function findSuite(bench, project) {
  describe('view of a folder', () => {
    it.concurrent(
      'lists with line counts, honouring .gitignore with or without a repository',
      async ({ expect }) => {
        const { view, folder } = project(TREE);
        const listing = 'a.ts\t3 lines\nlogo.png\tbinary\nsrc/b.js\t1 line\nsrc/deep/er/c.ts\t1 line';
        expect(await view('.')).toBe(listing);
        execFileSync('git', ['init', '-q', folder]);
        expect(await view('.')).toBe(listing);
        expect(await view('.', { include_hidden: true })).toBe(
          `.gitignore\t2 lines\n.hidden/note.ts\t1 line\n${listing}`,
        );
        expect(await view('src', { max_depth: 1 })).toBe('src/b.js\t1 line\nsrc/deep/\t1 file');
        expect(await view('dist')).toBe('dist/out.ts\t1 line');
      },
    );

    it.concurrent('finds files by glob, and no glob brings back what is ignored', async ({ expect }) => {
      const { view } = project(TREE);
      const names = async (pattern, path = '.') =>
        (await view(path, { pattern })).replace(/\t.*/g, '').split('\n');
      expect(await names('*.ts')).toEqual(['a.ts', 'src/deep/er/c.ts']);
      expect(await names('**/*.{ts,js}|!deep')).toEqual(['a.ts', 'src/b.js']);
      expect(await names('src/*.js', 'src')).toEqual(['src/b.js']);
      expect(await names('!src/**')).toEqual(['a.ts', 'logo.png']);
      expect(await view('.', { pattern: '*.log' })).toMatch(
        /^No file matches: there are no files matching \*\.log under/,
      );
    });

    it('sums up or cuts off a listing that is too long, and says so', async () => {
      bench.configure({ output: { resultTextBytes: 2000 } });
      const many = Array.from({ length: 200 }, (_, index) => [`big/file-${index}`, 'x']);
      const { view } = project({ ...Object.fromEntries(many), 'z.txt': 'x' });
      expect(await view('.')).toMatch(
        /^\[Cut off: 201 files are too many.*\nbig\/\t200 files\nz.txt\t1 line$/,
      );
      expect(await view('big')).toMatch(/\[Cut off: showed \d+ of 200 entries\. Narrow/);
      expect(await view('big', { content: 'x' })).toMatch(
        /\[Cut off: there are matches in 200 files, and those of \d+ are shown in full/,
      );
    });
  });

  describe('search', () => {
    it.concurrent(
      'gives the same ids in a view and a search, however the file was saved',
      async ({ expect }) => {
        const saved = {
          clean: 'café\nend\n',
          bom: '\uFEFFcafé\nend\n',
          crlf: 'café\r\nend\r\n',
          mixed: 'café\r\nend',
        };
        const { view } = project(saved);
        const clean = await view('clean');
        for (const name of Object.keys(saved)) {
          expect(await view(name)).toBe(clean);
          expect(await view(name, { content: '(café|end)$', regex: true })).toBe(clean);
        }
      },
    );

    it.concurrent('takes text literally, or as a regular expression, with context', async ({ expect }) => {
      const { view } = project(TREE);
      const search = async (args) => unhashed(await view('.', args));
      expect(await search({ content: 'needle' })).toBe(
        'a.ts:\n2|needle here\n\nsrc/deep/er/c.ts:\n1|a needle',
      );
      expect(await search({ content: '(?i)^needle$', regex: true })).toBe('src/b.js:\n1|NEEDLE');
      expect(await search({ content: 'needle', context: 1, max_depth: 1 })).toBe(
        'a.ts:\n1|one\n2|needle here\n3|three',
      );
      expect(await search({ content: 'needle', pattern: 'note.*', include_hidden: true })).toBe(
        '.hidden/note.ts:\n1|needle',
      );
      expect(await search({ content: '(', regex: true })).toContain('The search did not run');
    });

    it.concurrent('says what it searched when nothing matches', async ({ expect }) => {
      const { view } = project(TREE);
      expect(await view('src', { content: 'n.edle', pattern: '*.ts' })).toMatch(
        /^No match for the exact text "n.edle" .* files matching \*\.ts under \S+\/src\. Hidden files/,
      );
      expect(await view('a.ts', { content: 'needle', start: 3 })).toMatch(
        /^No match .* in that range of \S+\/a\.ts\.$/,
      );
    });

    it.concurrent('takes odd names and text as they are', async ({ expect }) => {
      const name = `-x $(touch made) 'q' "d" \\n %s; é\n*`;
      const text = "--files `touch made` \\c '";
      const { view, edit, read } = project({ [name]: `${text}\n` });
      expect(unhashed(await view('.', { content: text }))).toBe(`${JSON.stringify(name)}:\n1|${text}`);
      expect(unhashed(await view(name))).toBe(`1|${text}`);
      await edit('create', `new/${name}`, { content: text });
      expect(read(`new/${name}`)).toBe(text);
      expect(await view('.', { pattern: 'made' })).toContain('No file matches');
    });
  });
}
