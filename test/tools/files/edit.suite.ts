import { createHash } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { MASK } from '../../../src/secrets/redaction';
import { idsIn, insert, numbered, replace, unhashed } from './harness';

/** What the editing tools do, wherever the files are. Tests that leave the host alone overlap, to hide SSH's latency. */
export function editSuite(bench, project) {
  describe('text_editor', () => {
    it.concurrent(
      'creates a file and its folders, verified by reading it back, and never over another',
      async ({ expect }) => {
        const { edit, read, address, at } = project();
        const created = await edit('create', 'a/b/f', { content: 'one\ntwo' });
        expect(unhashed(created.text)).toBe('Created a/b/f: 2 lines added, 0 removed.\n+1|one\n+2|two');
        expect(bench.changesOf(created.callId)).toMatchObject([
          { path: address('a/b/f'), before: undefined },
        ]);
        expect(created.evidence.outcome).toMatchObject({
          verifier: { kind: 'read_back' },
          receipt: { status: 'passed', digest: createHash('sha256').update('one\ntwo').digest('hex') },
        });
        expect((await edit('create', 'a/b/f', { content: 'other' })).text).toContain('already exists');
        expect([read('a/b/f'), readdirSync(at('a/b'))]).toEqual(['one\ntwo', ['f']]);
      },
    );

    it.concurrent(
      'replaces a unique match, and shows the candidates of an ambiguous or absent one',
      async ({ expect }) => {
        const { replace: strReplace, read } = project({ f: 'let a = 1;\nlet b = 1;\nreturn total;\n' });
        const ambiguous = await strReplace('f', '= 1', '= 2');
        expect(ambiguous.ok).toBe(false);
        expect(unhashed(ambiguous.text)).toMatch(
          /matches 2 times, at 1, 2\..*\n1\|let a = 1;\n2\|let b = 1;/,
        );
        expect(unhashed((await strReplace('f', 'return totl;', 'x')).text)).toMatch(
          /was not found[^]*\n3\|return total;/,
        );
        await strReplace('f', '= 1', '= $&', { replace_all: true });
        expect(unhashed((await strReplace('f', 'total', 'a')).text)).toBe(
          'Edited f: 1 line added, 1 removed.\n 1|let a = $&;\n 2|let b = $&;\n-return total;\n+3|return a;',
        );
        expect(read('f')).toBe('let a = $&;\nlet b = $&;\nreturn a;\n');
      },
    );

    it('undoes edits one by one, a delete with its mode too, also after a reload', async () => {
      const { edit, replace: strReplace, read, at } = project();
      await edit('create', 'f', { content: 'one\n' });
      chmodSync(at('f'), 0o751);
      await strReplace('f', 'one', 'two');
      await edit('delete', 'f');
      expect(existsSync(at('f'))).toBe(false);
      await bench.reload();
      await edit('undo_edit', 'f');
      expect([read('f'), statSync(at('f')).mode & 0o777]).toEqual(['two\n', 0o751]);
      await edit('undo_edit', 'f');
      expect(read('f')).toBe('one\n');
      await edit('undo_edit', 'f');
      expect(existsSync(at('f'))).toBe(false);
      expect((await edit('undo_edit', 'f')).text).toContain('no edit of f left to undo');
    });

    it.concurrent("refuses to undo over a later change, another agent's included", async ({ expect }) => {
      const { edit, replace: strReplace, read, put, enter } = project({ f: 'a\nb\n' });
      await strReplace('f', 'a', 'A');
      await enter().replace('f', 'b', 'B');
      expect((await edit('undo_edit', 'f')).text).toContain('would overwrite the later change');
      put('f', 'by hand\n');
      expect((await enter().edit('undo_edit', 'f')).text).toContain('would overwrite the later change');
      expect(read('f')).toBe('by hand\n');
    });

    it.concurrent("gives a record its call's diff and undo", async ({ expect }) => {
      const { replace: strReplace, read, address } = project({ f: 'old\n' });
      const { callId } = await strReplace('f', 'old', 'new');
      expect(bench.changesOf(callId)).toEqual([{ path: address('f'), before: 'old\n', after: 'new\n' }]);
      const plan = await bench.changes.planUndo({ call: callId });
      await bench.changes.applyUndo({ callId: `undo-${callId}`, sessionId: 'user' }, plan);
      expect(read('f')).toBe('old\n');
      expect(await bench.changes.planUndo({ call: callId })).toMatchObject({ steps: [], hasChanges: true });
      expect(await bench.changes.planUndo({ call: 'other' })).toMatchObject({ steps: [], hasChanges: false });
    });
  });

  describe('batch_edit', () => {
    it.concurrent(
      'applies every operation to the original lines, and its fresh ids serve the next edit',
      async ({ expect }) => {
        const { ids, batch, read } = project({ f: numbered(5) });
        const id = await ids('f');
        const first = await batch(
          'f',
          insert(-1, 'end'),
          replace(id[2], 'X\n', id[3]),
          insert(0, 'top'),
          replace(id[5], ''),
        );
        expect(read('f')).toBe('top\nline 1\nX\nline 4\nend\n');
        const fresh = idsIn(first.text);
        await batch('f', replace(fresh[2], 'Y', fresh[4]));
        expect(read('f')).toBe('top\nY\nend\n');
      },
    );

    it.concurrent('applies none if one is stale, and shows where its target moved', async ({ expect }) => {
      const { ids, batch, read, put } = project({ f: numbered(9) });
      const id = await ids('f');
      const moved = numbered(9).replace('line 5', 'new\nnew\nline 5');
      put('f', moved);
      const { text, ok } = await batch('f', replace(id[1], 'A'), replace(id[7], 'B'));
      expect([ok, read('f')]).toEqual([false, moved]);
      expect(text).toContain(`The id ${id[7]} is stale`);
      expect(text).toContain(`moved to ${id[7].replace('7:', '9:')}`);
      await batch('f', replace(idsIn(text)[9], 'B'));
      expect(read('f')).toBe(moved.replace('line 7', 'B'));
    });

    it.concurrent('refuses a range whose inside changed since this agent viewed it', async ({ expect }) => {
      const { ids, view, batch, read, put, enter } = project({ f: numbered(9) });
      const id = await ids('f');
      const changed = numbered(9).replace('line 5', 'precious');
      put('f', changed);
      await enter().view('f');
      await view('f', { start: 2, end: 2 });
      const { text } = await batch('f', replace(id[2], 'X', id[8]));
      expect(unhashed(text)).toMatch(
        /Line 5, in the range 2 to 8, has changed since you viewed it[^]*\n5\|precious/,
      );
      expect(read('f')).toBe(changed);
    });
  });

  describe('extract_lines', () => {
    it.concurrent(
      'copies by number or id, into a new file or with the line endings of an old one',
      async ({ expect }) => {
        const { call, ids, read } = project({ from: numbered(4), to: 'a\r\nb' });
        const extract = (args) =>
          call('extract_lines', { from_path: 'from', append_path: 'to', append_line: -1, ...args });
        await extract({ from_start: 2, from_end: -2, append_path: 'new/f' });
        await extract({ from_start: (await ids('from'))[4], append_line: (await ids('to'))[1] });
        await extract({ from_start: 1 });
        expect([read('new/f'), read('to'), read('from')]).toEqual([
          'line 2\nline 3\n',
          'a\r\nline 4\r\nb\r\nline 1',
          numbered(4),
        ]);
        expect((await extract({ from_start: 4, from_end: 5 })).text).toContain('from has 4 lines');
        expect((await extract({ from_start: '1:0000' })).text).toContain('is stale');
      },
    );
  });

  describe('any edit', () => {
    it.concurrent('changes no hard link in a store that other projects share', async ({ expect }) => {
      const { replace: strReplace, read, at, folder } = project({ f: 'old\n', 'node_modules/g': 'old\n' });
      for (const name of ['f', 'node_modules/g']) {
        const stored = join(bench.root, `${basename(folder)}-${basename(name)}`);
        linkSync(at(name), stored);
        expect((await strReplace(name, 'old', 'new')).text).toContain('other names keep the old content');
        expect([read(name), readFileSync(stored, 'utf8')]).toEqual(['new\n', 'old\n']);
      }
    });

    it.concurrent('changes no other byte, nor the mode, nor a symlink', async ({ expect }) => {
      const original = '\xef\xbb\xbffirst\r\ncaf\xe9 \xff\nthird\r\nfourth\nlast';
      const {
        ids,
        batch,
        replace: strReplace,
        edit,
        read,
        at,
      } = project({ 'real/f': Buffer.from(original, 'latin1') });
      chmodSync(at('real/f'), 0o764);
      symlinkSync('real/f', at('link'));
      const id = await ids('link');
      await batch('link', replace(id[1], 'FIRST'), replace(id[5], 'LAST\n'));
      await strReplace('link', 'third\nfourth', 'THIRD\nFOURTH');
      await strReplace('link', 'caf', 'CAF');
      expect(read('real/f', 'latin1')).toBe('\xef\xbb\xbfFIRST\r\nCAF\xe9 \xff\nTHIRD\r\nFOURTH\nLAST');
      expect((await edit('delete', 'link')).text).toContain('is a symlink to');
      expect([statSync(at('real/f')).mode & 0o777, lstatSync(at('link')).isSymbolicLink()]).toEqual([
        0o764,
        true,
      ]);
    });

    it.concurrent('never mixes encodings or splits a character', async ({ expect }) => {
      const files = {
        latin: 'a=x\nb=caf\xe9\n',
        sjis: 'a=x\nb=\x95\x5c\n',
        jis: '\x1b$B$"\x1b(B\n',
        utf8: 'caf\xc3\xa9\n',
      };
      const {
        ids,
        batch,
        replace: strReplace,
        call,
        read,
      } = project(
        Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text, 'latin1')])),
      );
      const copy = (from_path, append_path) =>
        call('extract_lines', { from_path, from_start: -1, append_path, append_line: -1 });
      for (const refused of [
        await strReplace('latin', 'a=x', 'a=né'),
        await strReplace('latin', 'café', 'tea'),
        await batch('latin', replace((await ids('latin'))[1], 'a=東')),
        await strReplace('sjis', '\\', '/'),
        await strReplace('jis', '"', "'"),
        await copy('latin', 'utf8'),
        await copy('utf8', 'latin'),
        await copy('sjis', 'latin'),
      ])
        expect(refused.text).toMatch(/^Nothing was changed.*not UTF-8/);
      for (const [name, text] of Object.entries(files)) expect(read(name, 'latin1')).toBe(text);
      await strReplace('sjis', 'a=x', 'a=y');
      expect(read('sjis', 'latin1')).toBe('a=y\nb=\x95\x5c\n');
    });

    it.concurrent('loses nothing when agents of two hosts edit one file at once', async ({ expect }) => {
      const { enter, read, folder } = project({ f: numbered(6) });
      const other = bench.openHost();
      const agents = [enter(), enter(), enter(other), enter(other)];
      const id = await agents[0].ids('f');
      const results = await Promise.all(
        agents.map((agent, index) => agent.batch('f', replace(id[index + 1], `by ${index}`))),
      );
      expect(results.map(({ evidence, text }) => evidence?.outcome.receipt.status ?? text)).toEqual(
        agents.map(() => 'passed'),
      );
      expect([read('f'), readdirSync(folder)]).toEqual(['by 0\nby 1\nby 2\nby 3\nline 5\nline 6\n', ['f']]);
    });

    it.concurrent("refuses to write a secret's mask", async ({ expect }) => {
      const {
        replace: strReplace,
        edit,
        read,
        at,
      } = project({ env: 'TOKEN=real\n', doc: `${MASK} is the mask\n` });
      expect((await strReplace('env', 'real', MASK)).text).toContain('holds the mask');
      expect((await edit('create', 'copy', { content: `TOKEN=${MASK}` })).text).toContain('holds the mask');
      expect([read('env'), existsSync(at('copy'))]).toEqual(['TOKEN=real\n', false]);
      expect((await strReplace('doc', `${MASK} is`, `${MASK} was`)).ok).toBe(true);
    });

    it.concurrent(
      'offers a diff, writes nothing until it runs, and checks the file again then',
      async ({ expect }) => {
        const { prepare, view, read, put, address } = project({ f: 'a\nb\n' });
        await view('f');
        const edit = { command: 'str_replace', path: 'f', old_text: 'a', new_text: 'A' };
        const [kept, spoilt] = [
          await prepare('text_editor', edit),
          await prepare('text_editor', { command: 'delete', path: 'f' }),
        ];
        expect(kept).toMatchObject({
          readOnly: false,
          preview: { path: address('f'), before: 'a\nb\n', after: 'A\nb\n' },
        });
        expect(read('f')).toBe('a\nb\n');
        put('f', 'a\nb\nwritten since\n');
        expect((await spoilt.run()).text).toContain('changed while the edit waited');
        await kept.run();
        expect(read('f')).toBe('A\nb\nwritten since\n');
      },
    );

    it.concurrent(
      'is judged by where a symlink leads, and refused if that changes during the wait',
      async ({ expect }) => {
        const { prepare, view, read, at, address } = project({ one: 'a\n', two: 'a\n' });
        await view('one');
        symlinkSync('one', at('link'));
        const action = await prepare('text_editor', {
          command: 'str_replace',
          path: 'link',
          old_text: 'a',
          new_text: 'b',
        });
        expect(action.paths).toMatchObject([{ path: address('one'), access: 'write' }]);
        rmSync(at('link'));
        symlinkSync('two', at('link'));
        expect((await action.run()).text).toContain('not the path that was approved');
        expect([read('one'), read('two')]).toEqual(['a\n', 'a\n']);
      },
    );

    it('takes a file at the size limit, and none past it', async () => {
      bench.configure({ limits: { editableFileBytes: 8 } });
      const { replace: strReplace } = project({ fits: 'a234567\n', over: 'a2345678\n' });
      expect((await strReplace('fits', 'a', 'b')).ok).toBe(true);
      expect((await strReplace('fits', 'b', 'bb')).text).toContain('fits would be 9 bytes');
      expect((await strReplace('over', 'a', '')).text).toContain('over is 9 bytes');
    });
  });

  describe('workdir', () => {
    it.concurrent('moves one session, for shell too, and goes back', async ({ expect }) => {
      const { call, view, enter, session, address, folder } = project({ 'sub/f': 'inner\n', f: 'outer\n' });
      expect((await call('workdir', { path: 'sub' })).text).toContain(`The workdir is ${address('sub')}.`);
      expect([await view('f'), await enter().view('f')].map(unhashed)).toEqual(['1|inner', '1|outer']);
      const { local, remote = local } = bench.openHost().workdirs.of(session);
      expect(remote).toBe(address('sub'));
      expect((await call('workdir', { path: 'f' })).text).toContain('is a file');
      expect((await call('workdir', { reset: true })).text).toContain(`The workdir is ${folder}.`);
    });
  });
}
