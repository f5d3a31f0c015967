import { linkSync, readdirSync, renameSync } from 'node:fs';
import { afterAll, afterEach, expect, it } from 'vitest';
import { MATCH_BYTES, MATCHES_IN_A_FILE, LISTING_BYTES } from '../../../src/tools/files/disk/ripgrep';
import { editSuite } from './edit.suite';
import { fileTools, unhashed } from './harness';
import { findSuite, viewSuite } from './view.suite';

const bench = fileTools();
afterEach(() => bench.configure());
afterAll(() => bench.close());

viewSuite(bench, bench.project);
findSuite(bench, bench.project);
editSuite(bench, bench.project);

it('edits every name of a file whose hard links are all in the workspace, and so does undo_edit', async () => {
  const { edit, replace, read, at, folder } = bench.project({ f: 'a long line\n', 'deep/er/x': '' });
  linkSync(at('f'), at('deep/er/other'));
  expect((await replace('f', 'a long', 'one')).text).toMatch(/^Edited/);
  expect([read('f'), read('deep/er/other')]).toEqual(['one line\n', 'one line\n']);
  await edit('undo_edit', 'f');
  expect([read('deep/er/other'), readdirSync(folder)]).toEqual(['a long line\n', ['deep', 'f']]);
});

it('searches a file up to the limit on its matches, and says when it stopped', async () => {
  const { view } = bench.project({
    at: 'x\n'.repeat(MATCHES_IN_A_FILE),
    over: 'x\n'.repeat(MATCHES_IN_A_FILE + 1),
  });
  expect(unhashed(await view('at', { content: 'x', start: -1 }))).toBe(`${MATCHES_IN_A_FILE}|x`);
  expect(await view('over', { content: 'x', start: -2 })).toContain('so the search stopped at line');

  bench.configure({ output: { resultTextBytes: 1_000_000 } });
  expect(await view('.', { content: 'x' })).toContain('in 2 files, and those of 1 are shown in full');
});

it('searches up to the limit on the bytes of its matches, and says when it stopped', async () => {
  const printed = `./f\0${1}:x\n./f\0${2}:\n`;
  const filled = (more) => `x\n${'x'.repeat(MATCH_BYTES - printed.length + more)}\n`;
  const { view, put } = bench.project({ f: filled(0) });
  expect(unhashed(await view('f', { content: 'x' }))).toMatch(/^1\|x\n2\|x+ \[line cut off: .*\]$/);
  put('f', filled(1));
  expect(await view('f', { content: 'x' })).toMatch(
    /^\[Cut off: .* the search stopped at line 1\..*\n.*\|x$/,
  );
  expect(await view('.', { content: 'x' })).toContain('in 1 file, and those of 0 are shown in full');
});

it('walks up to the limit on the bytes of names, and past it still lists the top of the folder', async () => {
  const { view, put, at } = bench.project();
  // A name is printed between "./" and a NUL, so each of these takes 1024 bytes.
  const deep = `${'d'.repeat(200)}/`.repeat(4);
  const name = (file, length = 217) => deep + String(file).padStart(length, '0');
  for (let file = 1; file < LISTING_BYTES / 1024; file++) put(name(file), '');
  put(name(0, 217 - './top\0'.length), '');
  put('top', '');
  expect(await view('.', { pattern: 'top|**/x/**' })).toBe('top\t0 lines');
  renameSync(at('top'), at('top1'));
  expect(await view('.')).toMatch(/^\[Cut off: the folder has too many files.*\ntop1\t0 lines$/);
});

it('refuses a replace_all past the size limit before it makes the text', async () => {
  const { replace, read } = bench.project({ many: 'a'.repeat(100_000), few: 'a\r\na\r\n' });
  const { text } = await replace('many', 'a', 'b'.repeat(1_000_000), { replace_all: true });
  expect(text).toContain('would be 100000000000 bytes');

  bench.configure({ limits: { editableFileBytes: 8 } });
  expect((await replace('few', 'a', 'bbb', { replace_all: true })).text).toContain('would be 10 bytes');
  await replace('few', 'a', 'bb', { replace_all: true });
  expect(read('few')).toBe('bb\r\nbb\r\n');
});

it('says what to do about the likeliest slips', async () => {
  const { view, edit } = bench.project({ 'a-note.txt': '' });
  expect(await view('.', { pattern: 'note' })).toContain('Write *text* for a part of it');
  expect(await view('.', { content: '(?<=a)b', regex: true })).toMatch(/look-behind, is not supported$/);
  expect((await edit('create', 'a-note.txt/f', { content: '' })).text).toContain(
    'A part of the path is a file',
  );
  await expect(edit('create', 'folder/', { content: '' })).rejects.toThrow('this path names a folder');
});
