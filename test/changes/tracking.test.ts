import { randomBytes } from 'node:crypto';
import fs, { existsSync, linkSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { assessCommand } from '../../src/bash/assess';
import { WindowReport } from '../../src/changes/editor-windows';
import { doubtUnnamed } from '../../src/changes/hindsight';
import { cutListNote, diffsOf, gapsIn } from '../../src/changes/review';
import { scopeOfCommand } from '../../src/changes/scope';
import { StaleReads } from '../../src/changes/stale-reads';
import { settleUndo } from '../../src/changes/undo/apply';
import { describePlan } from '../../src/changes/undo/describe';
import { temporaryFor, UndoFiles } from '../../src/changes/undo/files';
import { succeeded } from '../../src/contracts/results';
import { NO_AGENT } from '../../src/contracts/session';
import { bytesUnder, readFiles } from '../fixtures/live-folders.mjs';
import { commit, git, treeOf } from './files';
import { tracking } from './harness';

let own;
beforeAll(async () => void (own = await tracking({}, { limits: { undoFileBytes: 100_000 } })));
afterAll(() => own.stop());

/** A call of a tool that is not built in, whose action is `action` and which does `work`. */
async function callOf({ session }, action, args, work) {
  const run = async (dispatch) => (await work(dispatch), succeeded('done'));
  const prepare = () => ({ target: 'x', label: 'x', readOnly: false, ...action, run });
  const tool = { name: 'other', group: 'helper', helper: null, definition: { name: 'other' }, prepare };
  const { callId } = await own.host.calls.call({ session, name: 'other', tool, args, agent: NO_AGENT });
  return own.record(callId);
}

/** Dates the files after any call's end, so that the machine's pace cannot make them seem isolated. */
function putLate(folder, files) {
  const later = new Date(Date.now() + 3_600_000);
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content);
    utimesSync(join(folder, name), later, later);
  }
}

/** Starts a command that runs `then` once it is released. */
async function held(agent, name, then) {
  const [started, go] = [own.file(`${name}.started`), own.file(`${name}.go`)];
  const reply = agent.sh(`: > ${started}; until [ -e ${go} ]; do sleep 0.02; done; ${then}`);
  await vi.waitUntil(() => existsSync(started), 60_000);
  return () => (writeFileSync(go, ''), reply);
}

test('a command records what it created, edited and deleted, and its undo restores every kind of path', async () => {
  const odd = 'sp ace/"q"\n\\é*.txt';
  const { sh, tree, folder } = own.project({
    a: 'a\r\nb\r\n',
    gone: 'x',
    'd/e/f': 'f',
    bin: Buffer.of(0, 255, 1),
    [odd]: 'o',
    run: '',
    swap: 's',
    'was/x': 'x',
  });
  await sh('mkdir empty; ln -s a link; ln -s nowhere dangling; chmod 700 d');
  const before = tree();
  const { files, callId } = await sh(
    'echo c >> a; rm gone dangling; rmdir empty; mv d moved; printf "\\0" > bin; rm -r sp*; chmod +x run; ln -sfn bin link; ' +
      'rm swap; mkdir swap; echo in > swap/in; rm -r was; echo file > was; mkdir -p new/deep',
  );
  expect(files).toEqual([
    'edited a',
    'edited bin',
    'deleted d/e/f',
    'deleted dangling',
    'deleted gone',
    'edited link',
    'created moved/e/f',
    'edited run',
    `deleted ${odd}`,
    'deleted swap',
    'created swap/in',
    'created was',
    'deleted was/x',
  ]);
  const after = tree();
  const undone = await own.undo(callId);
  expect(tree()).toEqual(before);
  expect(own.record(callId).undone_by).toBe(undone.callId);
  expect(own.record(undone.callId)).toMatchObject({
    name: 'undo',
    agent: 'You',
    health: 'healthy',
    decision: { by: 'user' },
  });
  expect(own.record(undone.callId).files).toContainEqual({ path: join(folder, 'gone'), change: 'created' });
  await own.undo(undone.callId);
  expect(tree()).toEqual(after);
  expect(own.record(callId).undone_by).toBeNull();
});

test('what the user changed between calls is no call’s, and a command that only reads starts no scan', async () => {
  const { sh, put } = own.project({ a: '1\n' });
  await sh('touch a');
  put({ a: '2\n', mine: '' });
  const scan = vi.spyOn(own.host.changes.tracker.tree, 'scan');
  onTestFinished(() => scan.mockRestore());
  expect((await sh('cat a | wc -l')).files).toEqual([]);
  expect(scan).not.toHaveBeenCalled();
  expect((await sh('touch a; echo 3 > b')).files).toEqual(['created b']);
});

test('ignored files are left out as git leaves them out, and the repository is never written', async () => {
  const { sh, folder, put } = own.project({
    '.gitignore': '\uFEFF*.log\r\nbuild/\r\n/top\r\n',
    '.gitattributes': '*.txt text eol=crlf\n',
    'keep.txt': 'a\nb\r\n',
    'forced.log': '1',
    'sub/.gitignore': '!keep.log\n!build/\nlocal\n',
    'nested/n.log': '1',
    'build/old': '',
  });
  commit(join(folder, 'nested'));
  commit(folder);
  git(folder, 'add', '-f', 'forced.log');
  put({ '.git/info/exclude': 'private\n' });
  const repository = treeOf(join(folder, '.git'));
  const { files, callId } = await sh(
    'mkdir sub/build; for f in a.log build/x top private forced.log sub/top sub/keep.log sub/build/x sub/local nested/n.log keep.txt; do echo 2 >> $f; done',
  );
  expect(files).toEqual([
    'edited forced.log',
    'edited keep.txt',
    'edited nested/n.log',
    'created sub/build/x',
    'created sub/keep.log',
    'created sub/top',
  ]);
  const { irreversible } = await own.undo(callId);
  expect(irreversible.join()).toMatch(/ignored files.*a\.log/);
  expect(readFileSync(join(folder, 'keep.txt'), 'utf8')).toBe('a\nb\r\n');
  expect(treeOf(join(folder, '.git'))).toEqual(repository);
});

test('a file that a command stops or starts ignoring is neither created nor deleted', async () => {
  const { sh, tree } = own.project({
    '.gitignore': '.env\ncache/\n',
    '.env': 'KEY=1',
    'cache/x': 'x',
    'src/a': 'a',
  });
  const before = tree();
  const { files, callId } = await sh('echo src > .gitignore');
  expect(files).toEqual(['edited .gitignore']);
  await own.undo(callId);
  expect(tree()).toEqual(before);
});

test('a command in an ignored folder is not tracked, which is not the same as no change', async () => {
  const { at, call } = own.project({ '.gitignore': 'worktree/\n', 'worktree/deep/a': '' });
  await call('workdir', { path: at('worktree/deep') });
  const { record } = await call('shell', { command: 'echo x > a' });
  expect(record()).toMatchObject({ files: null, files_note: expect.stringContaining('ignored') });
});

test('the files that git stash takes away come back, and the undo says what stays', async () => {
  const { sh, folder, put, tree } = own.project({ a: 'committed\n' });
  commit(folder);
  put({ a: 'work\n', untracked: 'u' });
  const before = tree();
  const { callId } = await sh('git -c user.name=t -c user.email=t@example.com stash -uq; git push nowhere');
  const { irreversible } = await own.undo(callId);
  expect(tree()).toEqual(before);
  expect(irreversible.join('\n')).toMatch(/git keeps itself[^]*over the network/);
});

test('after an undo of many files the snapshot is up to date, and a record’s cut list is no gap', async () => {
  const { sh, at } = own.project();
  const { callId, record } = await sh('touch f{0..200}');
  const { store, tracker } = own.host.changes;
  expect(gapsIn(store, [{ ...record(), files_note: cutListNote(201, 100) }])).toEqual([]);
  await own.undo(callId);
  expect([existsSync(at('f0')), tracker.tree.snapshot.entries.has(at('f0'))]).toEqual([false, false]);
});

test('a file too large to copy is listed, and an undo neither restores nor removes it', async () => {
  const { sh, read } = own.project({ big: 'x'.repeat(200_000), small: 's' });
  const { files, callId } = await sh('cat big big > other; rm big small');
  expect(files).toEqual(['deleted big', 'created other', 'deleted small']);
  expect((await own.undo(callId)).skipped.map(({ reason }) => reason)).toContainEqual(
    expect.stringContaining('too large'),
  );
  expect([read('small'), read('other').length]).toEqual(['s', 400_000]);
});

test('a file too large to copy is moved back, unless it has changed since', async () => {
  const { sh, tree, put, read, at } = own.project({ 'from/big': 'x'.repeat(200_000) });
  const before = tree();
  const { callId } = await sh('mkdir to; mv from/big to/large; rmdir from');
  const after = tree();
  const undone = await own.undo(callId);
  expect([undone.skipped, tree()]).toEqual([[], before]);
  await own.undo(undone.callId);
  expect(tree()).toEqual(after);
  put({ 'to/large': 'y'.repeat(200_001) });
  await own.undo(callId);
  expect([read('to/large').length, existsSync(at('from/big'))]).toEqual([200_001, false]);
});

test('an undo keeps hard links, and does not write through one that the call made', async () => {
  const { sh, replace, read, at, session } = own.project({ a: '1\n2\n3\n', c: 'c\n' });
  linkSync(at('a'), at('b'));
  await replace('a', '1', 'one');
  await replace('b', '3', 'three');
  await sh('echo 4 >> a');
  await own.undo({ session: session.id });
  expect([read('a'), read('b'), statSync(at('a')).nlink]).toEqual(['1\n2\n3\n', '1\n2\n3\n', 2]);
  await own.undo((await sh('ln -f a c')).callId);
  expect([read('a'), read('c')]).toEqual(['1\n2\n3\n', 'c\n']);
});

test('an undo does not write through to a backup of hard links, and says so', async () => {
  const { sh, tree, at, folder } = own.project({ a: 'old\n', run: '' });
  const before = tree();
  const { callId } = await sh('echo new > a; chmod +x run');
  const backup = (name) => join(own.host.paths.home, `backup-${name}`);
  for (const name of ['a', 'run']) linkSync(at(name), backup(name));
  const { mode } = statSync(at('run'));
  const plan = await own.undo(callId);
  expect(describePlan(plan, [folder]).join('\n')).toContain('keep what they hold now: a, run.');
  expect([tree(), readFileSync(backup('a'), 'utf8'), statSync(backup('run')).mode]).toEqual([
    before,
    'new\n',
    mode,
  ]);
});

test('a write in place that a crash cut short is mended, and a later edit is not', async () => {
  const { sh, put, at, read } = own.project({ a: 'old\n' });
  linkSync(at('a'), at('b'));
  const { callId } = await own.undo((await sh('echo a longer text > a')).callId);
  const { store } = own.host.changes;
  const set = store.ofCall(callId);
  for (const [found, left] of [
    ['old\nnger text\n', 'a longer text\n'],
    ['what a user wrote', 'what a user wrote'],
  ]) {
    put({ a: found });
    writeFileSync(temporaryFor(at('a')), 'old\n');
    await settleUndo(set, store, new UndoFiles(undefined, () => Infinity));
    expect([read('b'), existsSync(temporaryFor(at('a')))]).toEqual([left, false]);
  }
});

test.each([
  ['a known writer', 'echo b > app', ['created app', 'edited app.js?']],
  ['a backup', 'sed -i.bak s/a/b/ in', ['edited app.js?', 'edited in', 'created in.bak']],
  ['a backup after other flags', 'sed -Ei.bak s/a/b/ in', ['edited app.js?', 'edited in', 'created in.bak']],
  ['a reader', 'grep a in > app; sleep 0', ['created app', 'edited app.js?']],
  ['a test run', 'node --test', ['edited app.js?', 'created app.snap']],
])(
  'what another program saves during %s is uncertain, and survives its undo',
  async (_, command, expected) => {
    const { session, folder, at, read } = own.project({ 'app.js': 'old', in: 'a' });
    const made = {
      'app.js': 'mine',
      ...Object.fromEntries(
        expected.filter((each) => !each.endsWith('?')).map((each) => [each.split(' ')[1], 'b']),
      ),
    };
    const { files, call_id } = await callOf({ session }, { shell: { command, folder } }, {}, () =>
      putLate(folder, made),
    );
    expect(
      files.map(({ path, change, uncertain }) => `${change} ${basename(path)}${uncertain ? '?' : ''}`),
    ).toEqual(expected);
    expect((await own.undo(call_id)).skipped.map(({ path }) => path)).toEqual([at('app.js')]);
    expect(read('app.js')).toBe('mine');
  },
);

test('during an opaque command a swap file gives a save away, and the preview says what was only seen', async () => {
  const { session, folder, at, tree } = own.project({
    'gen.js': 'write("named")',
    notes: 'old',
    '.gitignore': '*.swp',
  });
  const before = tree();
  const { call_id } = await callOf({ session }, { shell: { command: 'node gen.js', folder } }, {}, () => {
    putLate(folder, { named: '', computed: '', notes: 'mine', '.notes.swp': '' });
  });
  const plan = await own.undo(call_id);
  expect(plan.skipped).toEqual([{ path: at('notes'), reason: expect.stringContaining('another editor') }]);
  expect(describePlan(plan, [folder]).join('\n')).toContain(
    'Only seen to change while a command ran: computed.',
  );
  expect(Object.keys(tree()).sort()).toEqual([...Object.keys(before), '.notes.swp'].sort());
});

test('what a process that was left running writes is never another call’s for certain', async () => {
  const [go, done] = [own.file('left.go'), own.file('left.done')];
  const { sh, at, read } = own.project({
    'left.sh': `until [ -e ${go} ]; do sleep 0.02; done; echo x > other; echo y; : > ${done}`,
  });
  const { callId } = await sh('sh left.sh > output &');
  const { kept } = own.host.processes;
  await vi.waitUntil(() => kept.get(callId), 60_000);
  const second = await sh(`: > ${go}; until [ -e ${done} ]; do sleep 0.02; done; echo a > a`);
  expect(second.files).toEqual(['created a', 'created other?', 'edited output?']);
  await own.undo(second.callId);
  expect([existsSync(at('a')), read('output')]).toEqual([false, 'y\n']);
  await kept.stop(callId);
  await vi.waitUntil(() => kept.list().length === 0, 60_000);
});

test('a helper’s call is tracked by the paths that it names, and is not tracked if it names none', async () => {
  const project = own.project({ 'a.txt': 'a', 'dir/x': 'x' });
  const { put, at, tree, sh } = project;
  const before = tree();
  const write = await callOf(project, {}, { edits: [{ path: 'a.txt' }, { to: at('new/b.txt') }] }, () =>
    put({ 'a.txt': 'A', 'new/b.txt': 'b', unnamed: '' }),
  );
  expect(write.files).toEqual([
    { path: at('a.txt'), change: 'edited' },
    { path: at('new/b.txt'), change: 'created' },
  ]);
  const inFolder = await callOf(project, {}, { folder: 'dir' }, () => put({ 'dir/x': 'y' }));
  expect(inFolder.files).toEqual([{ path: at('dir/x'), change: 'edited' }]);
  expect(await callOf(project, {}, { title: 'hello' }, () => {})).toMatchObject({
    files: null,
    files_note: expect.stringContaining('not tracked'),
  });
  await own.undo({ session: project.session.id });
  await sh('rm unnamed');
  expect(tree()).toEqual(before);
});

test('an edit during another agent’s command is the edit’s alone, even in the same file', async () => {
  const { sh, another, read, session } = own.project({ f: '1\n2\n3\n4\n5\n', g: 'g\n' });
  const other = another('other');
  const release = await held({ sh }, 'edit', 'echo 6 >> f');
  await other.replace('f', '1', 'one');
  await other.replace('g', 'g', 'G');
  expect((await release()).files).toEqual(['edited f']);
  await own.undo({ session: session.id });
  expect([read('f'), read('g')]).toEqual(['one\n2\n3\n4\n5\n', 'G\n']);
});

test('where commands overlap the attribution is uncertain, and an undo leaves what may be another’s', async () => {
  const { sh, another, at } = own.project({ 'gen.sh': 'echo x > generated' });
  const release = await held({ sh }, 'overlap', 'echo a > a');
  const second = await another('other').sh('echo b > b; sh gen.sh');
  const first = await release();
  expect([first.files, second.files]).toEqual([
    ['created a', 'created generated?'],
    ['created b?', 'created generated?'],
  ]);
  expect((await own.undo(first.callId)).skipped.map(({ path }) => path)).toEqual([at('generated')]);
  expect(['a', 'b', 'generated'].map((name) => existsSync(at(name)))).toEqual([false, true, true]);
  await own.undo({ call: second.callId, file: at('generated') });
  expect(['b', 'generated'].map((name) => existsSync(at(name)))).toEqual([true, false]);
});

test('a file that the user saves during a command is uncertain, and survives its undo', async () => {
  const { sh, put, at, read } = own.project({ mine: 'old' });
  const release = await held({ sh }, 'save', 'echo a > a');
  put({ mine: 'new' });
  own.host.changes.userSaved(at('mine'));
  const { files, callId } = await release();
  expect(files).toEqual(['created a', 'edited mine?']);
  await own.undo(callId);
  expect([read('mine'), existsSync(at('a'))]).toEqual(['new', false]);
});

test('saves and unsaved buffers count in every window', async () => {
  const { sh, put, at, read, replace } = own.project({
    mine: 'old',
    early: 'old',
    'gen.sh': 'echo a > early',
  });
  const window = new WindowReport(own.host.paths.home);
  window.saved([at('early')]);
  const release = await held({ sh }, 'window', 'sh gen.sh');
  put({ mine: 'new' });
  window.saved([at('mine')]);
  const { files, callId } = await release();
  expect(files).toEqual(['edited early', 'edited mine?']);

  window.setUnsaved([at('early')]);
  expect((await own.undo(callId)).conflicts).toEqual([
    { path: at('early'), reason: expect.stringContaining('unsaved') },
  ]);
  expect((await replace('early', 'a', 'b')).result.content[0].text).toContain('unsaved');
  window.setUnsaved([]);
  await own.undo(callId);
  expect([read('mine'), read('early')]).toEqual(['new', 'old']);
});

test('what another program saves while a server runs survives the undo of its session', async () => {
  const { sh, put, at, read, session } = own.project({ mine: 'old', 'serve.sh': 'kill -TERM $$' });
  const release = await held({ sh }, 'server', 'echo a > a; sh serve.sh');
  put({ mine: 'new' });
  const later = new Date(Date.now() + 3_600_000);
  utimesSync(at('mine'), later, later);
  expect((await release()).files).toEqual(['created a', 'edited mine?']);
  await own.undo({ session: session.id });
  expect([read('mine'), existsSync(at('a'))]).toEqual(['new', false]);
});

test.each([
  ['a slow formatter', [5, 6, 14, 15, 23, 24, 32, 33, 41, 42, 50, 51, 59], false, []],
  ['a quiet command beside another editor', [1, 5, 55, 59], false, [5, 55]],
  ['a build that writes first and last', [1, 51, 52, 59], false, []],
  ['a long test run', [1, 30, 31, 59], false, [30, 31]],
  ['a server that is stopped', [1, 3, 8, 59], true, [8, 59]],
])('of the changes in a minute of %s, only isolated ones are in doubt', (_, seconds, wasStopped, doubted) => {
  const steps = seconds.map((at) => ({
    path: `/w/${at}`,
    at,
    after: { kind: 'file', modifiedAt: at * 1000 },
  }));
  doubtUnnamed(
    { scope: { paths: [], text: '' }, steps, startedAt: 0, endedAt: 60_000 },
    wasStopped,
    () => undefined,
  );
  expect(steps.filter(({ doubt }) => doubt).map(({ at }) => at)).toEqual(doubted);
});

test.each([
  ['npm run format', 'app.js', "f('a')", 'f("a");\n', false, false],
  ['npm run format', 'app.js', "f('a')", "f('b')", false, true],
  ['npm run gen', 'api.go', undefined, '// Code generated by protoc. DO NOT EDIT.\n', false, false],
  ['node main.js', 'out.json', '1', '2', false, false],
  ['node main.js', 'main.js', '1', '2', false, true],
  ['node main.js', 'routes.js', '1', '2', false, true],
  ['serve --config site.json', 'site.json', '1', '2', true, true],
])(
  'a lone change in the middle of %j to %s, from %j to %j',
  (command, name, old, now, wasStopped, isDoubted) => {
    const { folder, at } = own.project({ 'main.js': "require('./routes.js');\nwrite('out.json');\n" });
    const context = { folder, workspaceFolders: [folder], env: process.env };
    const scope = scopeOfCommand({ command, folder }, assessCommand(command, context));
    const file = (text) => text && { kind: 'file', id: text, size: text.length, modifiedAt: 30_000 };
    const step = { path: at(name), before: file(old) ?? null, after: file(now), doubt: undefined };
    doubtUnnamed({ scope, steps: [step], startedAt: 0, endedAt: 60_000 }, wasStopped, ({ id }) =>
      Buffer.from(id),
    );
    expect(step.doubt).toBe(isDoubted ? 'isolated' : undefined);
  },
);

test.each([
  ['gzip big', ['big.gz']],
  ['gzip x.db', ['x.db.gz']],
  ['mv x.db d/x && echo more >> d/x; echo > other', ['d/x']],
  ['cat x.db > a; rm x.db', ['a']],
  ['tar cf d.tar d && rm -r d', ['d.tar']],
  ['mv d e && echo more >> e/f; rm x.db; echo 2 > t.db; mv t.db a', []],
])('an undo of %j leaves what was made from a file that it cannot restore', async (command, left) => {
  const { sh, at } = own.project({
    '.gitignore': '*.db',
    big: 'x'.repeat(200_000),
    'x.db': 'only',
    'd/y.db': 'too',
    'd/f': 'f',
    a: 'a',
  });
  const { skipped } = await own.undo({ call: (await sh(command)).callId, uncertain: true });
  expect(skipped.filter(({ reason }) => reason.includes('only copy')).map(({ path }) => path)).toEqual(
    left.map(at),
  );
  expect(left.map(at).filter(existsSync)).toEqual(left.map(at));
});

test('an undo does not delete a file that was moved in from where it cannot be put back', async () => {
  const { sh, at, read, session } = own.project({
    '.gitignore': '*.db',
    'x.db': 'only',
    'y.db': 'too',
    a: 'aa',
    b: 'b',
  });
  for (const name of ['x.db', 'y.db', 'a']) utimesSync(at(name), 1e9, 1e9);
  await sh('mv x.db x; mv y.db b; mv a moved');
  await sh('echo more >> x');
  const { skipped } = await own.undo({ session: session.id });
  expect(skipped.map(({ path }) => path).sort()).toEqual([at('b'), at('x')]);
  expect([read('x'), read('b'), read('a'), existsSync(at('moved'))]).toEqual(['only', 'too', 'aa', false]);
  await own.undo({ session: session.id, file: at('b') });
  expect(read('b')).toBe('b');
});

test('a conflict, an unsaved buffer or a link in the way names the file, and changes nothing', async () => {
  const { sh, put, at, tree } = own.project({
    a: '1\n',
    b: '1\n',
    c: '1\n',
    'd/e': '1\n',
    'outside/e': '2\n',
  });
  const { callId } = await sh('for f in a b c; do echo 2 > $f; done; rm d/e');
  put({ a: '3\n' });
  own.unsaved.add(at('b'));
  await sh('rmdir d; ln -s outside d');
  const before = tree();
  expect((await own.undo(callId)).conflicts.map(({ path }) => path).sort()).toEqual([
    at('a'),
    at('b'),
    at('d/e'),
  ]);
  expect(tree()).toEqual(before);
});

test('an undo does only what was shown', async () => {
  const { sh, put, read } = own.project({ f: '1\n2\n3\n' });
  const { callId } = await sh('echo 4 >> f');
  const plan = await own.host.changes.planUndo({ call: callId });
  put({ f: '0\n2\n3\n4\n' });
  expect((await own.host.undo(plan)).result).toMatchObject({ isError: true });
  expect(read('f')).toBe('0\n2\n3\n4\n');
});

test('an agent is told once of an undo, and of another agent’s change to a file that it edits', async () => {
  const { call, replace, sh, another } = own.project({ f: 'a\nb\n' });
  const other = another('codex');
  await call('view', { path: 'f' });
  const { callId } = await other.sh('echo c >> f');
  expect((await replace('f', 'a', 'A')).text).toMatch(
    /Another agent \("codex"\) changed \S*f since you last read it/,
  );
  expect((await replace('f', 'b', 'B')).text).not.toContain('Another agent');
  await own.undo(callId);
  const { notices } = own.host.calls;
  expect(notices.take(other.session.id)).toMatch(/The user undid your changes to \S*f\./);
  expect(notices.take(other.session.id)).toBeUndefined();
  await other.sh('echo d >> f');
  await sh('cat f');
  expect((await replace('f', 'A', 'a')).text).not.toContain('Another agent');
});

test('a session’s diff leaves out what others did in between, and an undo_edit cancels its edit', async () => {
  const { replace, call, put, read, session } = own.project({ f: '1\n2\n3\n4\n', g: 'g' });
  await replace('f', '1', 'one');
  put({ f: 'one\n2\nmine\n4\n' });
  await replace('f', '4', 'four');
  const edit = await replace('g', 'g', 'G');
  const undoEdit = await call('text_editor', { command: 'undo_edit', path: 'g' });
  expect(own.record(edit.callId).undone_by).toBe(undoEdit.callId);
  const diffs = diffsOf(own.host.changes.store, { session: session.id });
  expect(diffs.map(({ after }) => after.read().toString())).toEqual([
    'one\n2\n3\n4\n',
    'one\n2\nmine\nfour\n',
  ]);
  await own.undo({ session: session.id });
  expect([read('f'), read('g')]).toEqual(['1\n2\nmine\n4\n', 'g']);
});

test('it tells which files differ from what they were at a time, whoever changed them', async () => {
  const { sh, put, at } = own.project({ a: 'a', b: 'b', c: 'c' });
  const { times } = (await sh('echo x > made')).record();
  const { changes } = own.host;
  await vi.waitUntil(() => Date.now() > times.ended, { interval: 1 });
  expect(await changes.changedSince(times.ended)).toEqual([]);
  put({ a: 'user', b: 'for a while' });
  await sh('rm c');
  put({ b: 'b' });
  expect(await changes.changedSince(times.ended)).toEqual([at('a'), at('c')]);
  expect(await changes.changedSince(0)).toBeNull();
});

test('a call whose comparison is late is not held up, and its record is completed afterwards', async () => {
  const { sh, at } = own.project();
  const { tracker } = own.host.changes;
  const { tree } = tracker;
  const scan = tree.scan.bind(tree);
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  const spy = vi
    .spyOn(tree, 'scan')
    .mockImplementationOnce(scan)
    .mockImplementationOnce(() => gate.then(scan));
  const hasty = vi.spyOn(tracker, 'patience', 'get').mockReturnValue({ before: 60_000, total: 0 });
  onTestFinished(() => void (spy.mockRestore(), hasty.mockRestore()));
  const { record, callId } = await sh('echo "echo x > late" | sh');
  expect(record().files).toBeNull();
  await vi.waitUntil(() => Date.now() > record().times.ended + 60, { interval: 10 });
  writeFileSync(at('mine'), '');
  release();
  await expect.poll(record).toMatchObject({
    files: [
      { path: at('late'), change: 'created' },
      { path: at('mine'), uncertain: expect.stringContaining('in time') },
    ],
    files_note: null,
  });
  await own.undo(callId);
  expect([existsSync(at('late')), existsSync(at('mine'))]).toEqual([false, true]);
});

test('no file of the workspace is opened on the host’s thread, and no copy is written there', async () => {
  const project = own.project({ old: 'o', named: 'n' });
  const open = vi.spyOn(fs, 'openSync');
  syncBuiltinESMExports();
  onTestFinished(() => (open.mockRestore(), syncBuiltinESMExports()));
  expect((await project.sh('echo more >> old; echo new > new')).files).toEqual(['created new', 'edited old']);
  await callOf(project, {}, { path: 'named' }, () => fs.promises.writeFile(project.at('named'), 'N'));
  const opened = open.mock.calls.map(([path, flags]) => `${path} ${flags}`);
  expect(opened).not.toEqual([]);
  expect(opened.filter((each) => each.startsWith(project.folder) || each.endsWith('.pack a'))).toEqual([]);
});

test('a change of more files than one turn stores is read back whole', async () => {
  const { store } = own.host.changes;
  const after = { kind: 'folder', size: 0 };
  const steps = Array.from({ length: 2001 }, (_, at) => ({ path: `/w/é${at}`, before: null, after, at }));
  const set = { callId: 'many', sessionId: 's', kind: 'call', startedAt: 1, steps, irreversible: ['x'] };
  expect(await store.saveOrNote(set)).toBeUndefined();
  expect(store.ofCall('many')).toEqual(set);
});

test('a bulk change does not make Callkeeper forget what an agent has read', () => {
  const [reader, writer] = [{ id: 'r' }, { id: 'w', agent: 'codex' }];
  const reads = new StaleReads(['/w']);
  reads.read(reader, ['/w/0']);
  reads.changed(
    writer,
    Array.from({ length: 10_001 }, (_, at) => ({ path: `/w/${at}` })),
  );
  expect(reads.takeWarning(reader, ['/w/0'])).toContain('codex');
});

test('a store whose disk hangs holds up no call, and their records are completed afterwards', async () => {
  const project = own.project({ named: 'before' });
  const { tracker, store } = own.host.changes;
  await project.sh('touch first');
  const append = store.folder.append.bind(store.folder);
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  const spy = vi
    .spyOn(store.folder, 'append')
    .mockImplementation((...args) => gate.then(() => append(...args)));
  const hasty = vi.spyOn(tracker, 'patience', 'get').mockReturnValue({ before: 0, total: 0 });
  onTestFinished(() => void (release(), spy.mockRestore(), hasty.mockRestore()));
  const edit = await callOf(project, {}, { path: 'named' }, () => project.put({ named: 'held by the disk' }));
  const command = await project.sh('echo also held > made');
  expect([edit.files, command.record().files]).toEqual([null, null]);
  release();
  await expect.poll(() => own.record(edit.call_id).files).toMatchObject([{ path: project.at('named') }]);
  await expect
    .poll(() => command.record().files)
    .toContainEqual(expect.objectContaining({ path: project.at('made') }));
});

test('the store holds nothing in clear, and stays within its bound', async () => {
  const small = await tracking({}, { limits: { undoBytes: 200_000 } });
  onTestFinished(small.stop);
  const { sh, put, read } = small.project({ 'secret-name': 'hunter2-made-up' });
  const folder = join(small.paths.state, 'undo');
  let last;
  for (let round = 0; round < 12; round++) {
    put({ source: randomBytes(20_000) });
    last = await sh('cp source copy; echo >> copy');
    expect(bytesUnder(folder)).toBeLessThanOrEqual(200_000);
  }
  expect(Object.values(readFiles(folder)).join()).not.toMatch(/hunter2|secret-name/);
  const copy = read('copy');
  expect((await small.undo(last.callId)).skipped).toEqual([]);
  expect(read('copy')).not.toBe(copy);
});

test('bulk data that fills the store leaves room for source files', async () => {
  const small = await tracking({}, { limits: { undoBytes: 500_000 } });
  onTestFinished(small.stop);
  const { sh, read } = small.project({ 'edit.sh': 'echo line >> source' });
  await sh('for n in $(seq 30); do head -c 20000 /dev/urandom > data$n; done');
  const calls = [await sh('sh edit.sh'), await sh('sh edit.sh')];
  await small.undo(calls[1].callId);
  expect(read('source')).toBe('line\n');
  expect((await small.undo(calls[0].callId)).skipped).toEqual([]);
});

test('git’s own copy stands in for a file that there was no room to copy, but never a filtered one', async () => {
  const small = await tracking({}, { limits: { undoBytes: 100_000 } });
  onTestFinished(small.stop);
  const filler = Object.fromEntries([1, 2, 3, 4].map((n) => [`a${n}`, randomBytes(12_000)]));
  const files = { 'z.crlf': 'a\r\nb\r\n', 'z.plain': 'a\nb\n', 'z.upper': 'lower\n' };
  const { sh, folder, read, at } = small.project({
    ...filler,
    ...files,
    '.gitattributes': '*.crlf text\n*.upper filter=up\n',
  });
  await vi.waitUntil(() => Date.now() > statSync(at('.gitattributes')).ctimeMs + 60);
  git(folder, 'init', '-q');
  git(folder, 'config', 'filter.up.clean', 'tr a-z A-Z');
  commit(folder);
  const { callId } = await sh('sh -c "rm z.$X*"');
  expect((await small.undo(callId)).skipped.map(({ path }) => path)).toEqual([at('z.upper')]);
  expect([read('z.crlf'), read('z.plain')]).toEqual([files['z.crlf'], files['z.plain']]);
});
