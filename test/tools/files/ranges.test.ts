import { afterAll, describe, expect, it } from 'vitest';
import { hashLine, tagOf } from '../../../src/tools/files/text/line-id';
import { fileTools, idsIn, insert, numbered, replace, unhashed } from './harness';

const bench = fileTools();
afterAll(() => bench.close());

const tag = (text) => tagOf(hashLine(Buffer.from(text)));
const block = (name) => `function ${name}() {\n  ${name}Body();\n}\n`;

describe('an id', () => {
  it('tells a line from its near twins', () => {
    const others = Array.from({ length: 1000 }, (_, count) => tag(`const retries = ${count + 4};`));
    expect(others).not.toContain(tag('const retries = 3;'));
  });

  it('is refused even when another line has the very same hash', async () => {
    let count = 4;
    while (tag(`const retries = ${count};`) !== tag('const retries = 3;')) count++;
    const { ids, batch, put, read } = bench.project({ f: 'const retries = 3;\n' });
    const id = await ids('f');
    put('f', `const retries = ${count};\n`);
    expect((await batch('f', replace(id[1], 'x'))).text).toContain('has changed since you viewed it');
    expect(read('f')).toBe(`const retries = ${count};\n`);
  });

  it("is refused when someone else's edit has put a line with the same text in its place", async () => {
    const { ids, batch, put } = bench.project({ f: block('a') + block('b') });
    const id = await ids('f');
    put('f', block('z') + block('a') + block('b'));
    expect(unhashed((await batch('f', insert(id[3], '// after a'))).text)).toContain('there has moved to 6,');
  });

  it("is refused when the agent's own edit has done so, until it has been shown that line", async () => {
    const { ids, batch, read } = bench.project({ f: block('a') + block('b') + block('c') });
    const id = await ids('f');
    await batch('f', insert(0, block('z')));
    const { text } = await batch('f', insert(id[9], '// after c'));
    expect(text).toContain('is now another line with the same text');
    await batch('f', insert(idsIn(text)[12], '// after c'));
    expect(read('f')).toBe(`${['z', 'a', 'b', 'c'].map(block).join('')}// after c\n`);
  });

  it("can be renumbered by the shift that the agent's own edit reported", async () => {
    const { ids, batch, read } = bench.project({ f: numbered(20) });
    const id = await ids('f');
    expect((await batch('f', insert(0, 'top'))).text).toContain('Lines from 2 on have moved down by 1');
    await batch('f', replace(id[10].replace('10:', '11:'), '', id[20].replace('20:', '21:')));
    expect(read('f')).toBe(`top\n${numbered(9)}`);
  });
});

describe('a range', () => {
  it('is shown, not replaced, if its inside was never viewed', async () => {
    const { ids, batch, read } = bench.project({ f: 'begin\nunseen\nend\n' });
    const id = await ids('f', { content: 'begin|end', regex: true });
    expect(unhashed((await batch('f', replace(id[1], 'x', id[3]))).text)).toMatch(
      /Line 2, .* viewed[^]*\n2\|unseen/,
    );
    await batch('f', replace(id[1], 'x', id[3]));
    expect(read('f')).toBe('x\n');
  });

  it('is still known after a reload', async () => {
    const { ids, batch, put } = bench.project({ same: numbered(3), changed: numbered(3) });
    const [id] = [await ids('same'), await ids('changed')];
    await bench.reload();
    put('changed', numbered(3).replace('line 2', 'other'));
    expect((await batch('same', replace(id[1], 'x', id[3]))).ok).toBe(true);
    expect((await batch('changed', replace(id[1], 'x', id[3]))).text).toContain(
      'has changed since you viewed it',
    );
  });

  it('cannot be copied once its inside has changed', async () => {
    const { ids, call, put } = bench.project({ f: numbered(3) });
    const id = await ids('f');
    put('f', numbered(3).replace('line 2', 'other'));
    const args = { from_path: 'f', from_start: id[1], from_end: id[3], append_path: 'g', append_line: 0 };
    expect((await call('extract_lines', args)).text).toContain('has changed since you viewed it');
  });
});

describe('arguments', () => {
  it('has no null variant in any schema, and takes null for absent', async () => {
    for (const { definition } of bench.files.tools)
      expect(JSON.stringify(definition.inputSchema)).not.toContain('null');
    const { view, ids, batch, read } = bench.project({ f: 'a' });
    expect(unhashed(await view('f', { start: null, pattern: null }))).toBe('1|a');
    await batch('f', replace((await ids('f'))[1], 'b', null));
    expect(read('f')).toBe('b');
  });

  it('names an argument that it does not have, and does not do something else without it', async () => {
    const { view, ids, batch, replace: strReplace, read } = bench.project({ f: 'a\nb\n' });
    const id = await ids('f');
    await expect(view('f', { content: 'A', flags: 'i' })).rejects.toThrow(
      'there is no flags here, only path, start,',
    );
    await expect(strReplace('f', 'a', 'x', { check: 'npm test' })).rejects.toThrow('there is no check here');
    await expect(batch('f', { ...replace(id[1], 'x'), end_line: id[2] })).rejects.toThrow(
      'operations.0: there is no end_line here, only operation, start, end, content',
    );
    expect(await view('docs|f', { content: 'a' })).toContain(
      'path is one file or folder, not a glob or a list',
    );
    expect(read('f')).toBe('a\nb\n');
  });

  it('takes 50 operations, and not 51', async () => {
    const { batch, read } = bench.project({ f: '' });
    const inserts = Array.from({ length: 51 }, (_, index) => insert(-1, `line ${index + 1}`));
    await expect(batch('f', ...inserts)).rejects.toThrow(/operations: .*50/);
    await batch('f', ...inserts.slice(0, 50));
    expect(read('f')).toBe(numbered(50));
  });

  it('refuses bare numbers, overlaps, pasted ids and stand-ins for bytes', async () => {
    const {
      ids,
      batch,
      replace: strReplace,
      read,
    } = bench.project({ f: Buffer.from('a\ncaf\xe9\nc\n', 'latin1') });
    const id = await ids('f');
    await expect(batch('f', replace(2, 'x'))).rejects.toThrow('must be a line id');
    await expect(batch('f', replace(-1, 'x'))).rejects.toThrow('replace takes line ids');
    expect((await batch('f', replace(id[1], 'x', id[3]), insert(id[1], 'y'))).text).toContain(
      '1 and 2 overlap',
    );
    expect((await batch('f', replace(id[3], 'x', id[1]))).text).toContain('ends before it starts');
    const pasted = `new\n${id[1]}|a`;
    for (const { text } of [
      await batch('f', replace(id[1], pasted)),
      await batch('f', insert(0, pasted)),
      await strReplace('f', 'a\n', pasted),
    ])
      expect(text).toContain('Leave the N:hash| prefixes out');
    expect((await batch('f', replace(id[2], 'CAF\uFFFD'))).text).toContain('not UTF-8');
    expect(read('f', 'latin1')).toBe('a\ncaf\xe9\nc\n');
  });

  it('takes a pattern of 4,000 characters, and no more', async () => {
    const { view } = bench.project({ aaaaaaaaa: '' });
    expect(await view('.', { pattern: 'a*'.repeat(9).padEnd(4000, '*') })).toBe('aaaaaaaaa\t0 lines');
    await expect(view('.', { pattern: '*'.repeat(4001) })).rejects.toThrow('longer than 4000');
  });
});

it.each([
  ['the cafe\u0301\n', 'the café', 'looks the same in other characters'],
  ['the\u00a0café\n', 'the café', 'looks the same in other characters'],
  ['if (a)\n\tb();\n', 'if (a)\n  b();', 'only in whitespace'],
  ['if (a)\n\tb();\n', 'if (a)\\n\\tb();', 'escaped twice'],
])('names the cause when %j only looks like %j', async (f, oldText, cause) => {
  expect((await bench.project({ f }).replace('f', oldText, 'x')).text).toContain(cause);
});

it('keeps the result and the error of an edit within the limit', async () => {
  bench.configure({ output: { resultTextBytes: 1500 } });
  const { replace: strReplace, batch, read } = bench.project({ f: numbered(2000) });
  const edited = await strReplace('f', 'line', 'a longer line', { replace_all: true });
  const refused = await batch(
    'f',
    replace(`100:${tag('a longer line 100')}`, '', `1990:${tag('a longer line 1990')}`),
  );
  bench.configure();
  expect(read('f')).toBe(numbered(2000).replaceAll('line', 'a longer line'));
  for (const { text } of [edited, refused]) {
    expect(text).toMatch(/\[Cut off: .*from line \d+ for the rest/);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1500);
  }
});
