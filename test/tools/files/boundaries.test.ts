import { mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, it } from 'vitest';
import { scratchNames } from '../../../src/tools/files/disk/disk';
import { fileTools, unhashed } from './harness';

const bench = fileTools();
afterEach(() => bench.configure());
afterAll(() => bench.close());

const SECRET = 'hunter2-in-the-store';
const store = join(bench.home, 'secrets', 'store.json');
mkdirSync(join(bench.home, 'secrets'));
writeFileSync(store, `${SECRET}\n`);
writeFileSync(join(bench.root, 'outside.txt'), 'private\n');
bench.writeConfig({ guards: {} });

describe('where a path lies', () => {
  it('is judged after resolving symlinks, also dangling ones and those of folders', async () => {
    const { prepare, at } = bench.project({ f: '' });
    symlinkSync(join(bench.root, 'outside.txt'), at('file-link'));
    symlinkSync(bench.root, at('folder-link'));
    symlinkSync(join(bench.root, 'not-yet'), at('dangling'));
    const viewed = async (path) => (await prepare('view', { path })).paths[0];
    const created = async (path) =>
      (await prepare('text_editor', { command: 'create', path, content: '' })).paths[0];
    const outside = (name, access, link?) => ({
      path: join(bench.root, name),
      named: link && at(link),
      access,
      place: 'outside',
    });

    expect(await viewed('f')).toEqual({ path: at('f'), access: 'read', place: 'workspace' });
    expect(await viewed('file-link')).toEqual(outside('outside.txt', 'read', 'file-link'));
    expect(await viewed('../../outside.txt')).toEqual(outside('outside.txt', 'read'));
    expect(await viewed(`${bench.folder}-sibling`)).toEqual(outside('work-sibling', 'read'));
    expect(await created('folder-link/new/f')).toEqual(outside('new/f', 'write', 'folder-link/new/f'));
    expect(await created('dangling')).toEqual(outside('not-yet', 'write', 'dangling'));
    expect((await prepare('workdir', { path: 'folder-link' })).paths).toEqual([
      outside('', 'read', 'folder-link'),
    ]);
  });

  it("is guarded for a write to Callkeeper's config or state, under any name", async () => {
    const { prepare, at } = bench.project();
    symlinkSync(join(bench.folder, 'trusted.json'), at('innocent'));
    for (const path of [
      '../.vscode/callkeeper.json',
      '.vscode/callkeeper.json',
      'innocent',
      join(bench.home, 'new'),
    ]) {
      const { paths } = await prepare('text_editor', { command: 'create', path, content: '{}' });
      expect(paths).toMatchObject([{ access: 'write', place: 'guarded' }]);
    }
    const edit = {
      command: 'str_replace',
      path: bench.paths.userConfig,
      old_text: 'guards',
      new_text: 'jobs',
    };
    expect((await prepare('text_editor', edit)).paths).toMatchObject([{ access: 'write', place: 'guarded' }]);
  });

  it('decides who may see why an edit does not apply: that is a read, put up for approval', async () => {
    const path = join(bench.root, 'outside.txt');
    const action = await bench
      .project()
      .prepare('text_editor', { command: 'str_replace', path, old_text: 'x', new_text: '' });
    expect(action).toMatchObject({ readOnly: true, paths: [{ path, access: 'read', place: 'outside' }] });
    expect(action.target).not.toContain('private');
    expect((await action.run()).text).toContain('|private');
  });
});

describe('the state folder', () => {
  it('is read by no tool, directly or through a link', async () => {
    const { call, at } = bench.project();
    symlinkSync(store, at('link'));
    for (const path of [store, 'link']) {
      const attempts = [
        ['view', { path }],
        ['view', { path, content: 'hunter' }],
        ['text_editor', { command: 'str_replace', path, old_text: 'hunter3', new_text: '' }],
        ['text_editor', { command: 'delete', path }],
        ['batch_edit', { path, operations: [{ operation: 'insert', start: 0, content: 'x' }] }],
        ['extract_lines', { from_path: path, from_start: 1, append_path: 'copy', append_line: 0 }],
        ['view', { path: bench.home }],
        ['workdir', { path: bench.home }],
      ];
      for (const [name, args] of attempts)
        await expect(call(name, args)).rejects.toThrow('No file tool reads it');
    }
  });

  it('is not reached by a link that is changed after approval', async () => {
    const { prepare, at } = bench.project({ f: '' });
    const action = await prepare('view', { path: 'f' });
    rmSync(at('f'));
    symlinkSync(store, at('f'));
    expect((await action.run()).text).toContain('not the path that was approved');
  });

  it('is left out of a listing or search from above, with no sign of whether it matched', async () => {
    const { view } = bench.project();
    expect(await view(bench.root, { include_hidden: true })).not.toContain('store.json');
    const [right, wrong] = [
      await view(bench.root, { content: 'hunter2' }),
      await view(bench.root, { content: 'hunter3' }),
    ];
    expect(right.replace('hunter2', 'hunter3')).toBe(wrong);
    expect(right).toContain("Callkeeper's state folder is left out.");
  });
});

it('leaves out of a search the files that a rule denies or asks about', async () => {
  const { view, folder } = bench.project({ 'open.txt': 'key', 'id.pem': 'key', 'vault/a': 'key' });
  const rules = [
    { path: '*.pem', decision: 'deny' },
    { path: `${folder}/vault/**`, tool: 'v*', decision: 'ask' },
    { path: '*.txt', tool: 'text_editor', decision: 'deny' },
  ];
  bench.configure({ approvals: { rules } });
  expect(unhashed(await view('.', { content: 'key' }))).toMatch(
    /^\[Files that an approval rule.*\nopen.txt:\n1\|key$/,
  );
  expect(await view('vault', { content: 'key' })).toContain('vault/a:');
});

it('lists credential files, but searches them only if a rule names them or the default is to allow', async () => {
  const { view } = bench.project({
    'open.txt': 'key',
    '.env': 'key',
    '.env.example': 'key',
    'tls/a.key': 'key',
  });
  const found = async (approvals) => {
    bench.configure({ approvals });
    return (await view('.', { content: 'key', include_hidden: true })).match(/^\S+(?=:$)/gm);
  };
  const allowing = (path) => ({ rules: [{ path, decision: 'allow' }] });
  expect(await found({})).toEqual(['.env.example', 'open.txt']);
  expect(await view('.', { include_hidden: true })).toContain('a.key');
  expect(await found(allowing('**'))).toEqual(['.env.example', 'open.txt']);
  expect(await found(allowing('**/*.key'))).toEqual(['.env.example', 'open.txt', 'tls/a.key']);
  expect(await found({ default: 'allow' })).toHaveLength(4);
});

it('never overwrites unsaved changes, even ones made during the wait', async () => {
  const { prepare, edit, view, replace, read, at } = bench.project({ f: 'a\n' });
  const { callId } = await replace('f', 'a', 'b');
  const waiting = await prepare('text_editor', {
    command: 'str_replace',
    path: 'f',
    old_text: 'b',
    new_text: 'c',
  });
  bench.unsaved.add(at('f'));
  for (const { text } of [await waiting.run(), await replace('f', 'b', 'c'), await edit('delete', 'f')]) {
    expect(text).toContain('has unsaved changes in the editor');
  }
  expect((await bench.changes.planUndo({ call: callId })).conflicts[0].reason).toContain('unsaved changes');
  expect(await view('f')).toContain('The editor has unsaved changes');
  expect(read('f')).toBe('b\n');
});

it('shows a reader only whole files while it writes', async () => {
  const [a, b] = ['a', 'b'].map((letter) => `${letter}${'.'.repeat(500_000)}${letter}`);
  const { replace, at } = bench.project({ f: a });
  const seen = new Set();
  const reader = setInterval(() => seen.add(readFileSync(at('f'), 'utf8')), 0);
  for (const [from, to] of ['ab', 'ba', 'ab']) await replace('f', from, to, { replace_all: true });
  clearInterval(reader);
  expect([...seen].map((text) => [a, b].indexOf(text))).toEqual([0, 1]);
});

it('takes over a lock that a crash left behind', async () => {
  const { replace, read, at } = bench.project({ f: 'a' });
  const lock = at(scratchNames('f', '').lock);
  mkdirSync(lock);
  utimesSync(lock, 0, 0);
  await replace('f', 'a', 'b');
  expect(read('f')).toBe('b');
});

it('changes nothing, and shows nothing, once it is cancelled', async () => {
  const { prepare, read } = bench.project({ f: 'a' });
  const actions = [
    await prepare('text_editor', { command: 'delete', path: 'f' }),
    await prepare('view', { path: 'f' }),
  ];
  for (const action of actions) {
    expect(await action.run(AbortSignal.abort('cancelled'))).toMatchObject({
      outcome: 'cancelled',
      reply: { kind: 'stopped' },
    });
  }
  expect(read('f')).toBe('a');
});
