import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { filesReached } from '../../src/bash/files-reached';
import { scratchWorkspace } from './scratch';

function scratch() {
  const workspace = scratchWorkspace();
  onTestFinished(workspace.remove);
  return workspace;
}

function addSubmodule({ git, root }) {
  git('clone', '-q', '.', join(root, 'library'));
  git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', join(root, 'library'), 'sub');
}

const append = ({ folder }, name, text) => fs.appendFileSync(join(folder, name), text);

test.each([
  ['fsmonitor', (w) => w.git('config', 'core.fsmonitor', './ls')],
  ['a textconv', (w) => w.git('config', 'diff.x.textconv', 'sh ls')],
  ['a filter on the line of its section', (w) => append(w, '.git/config', '[FILTER "x"] Clean = ./ls\n')],
  ['a name split over two lines', (w) => append(w, '.git/config', '[core]\nfsmonitor = \\\n./ls\n')],
  ['an include of a tracked file', (w) => w.git('config', 'include.path', '../a.txt')],
  ['another work tree', (w) => w.git('config', 'core.worktree', '../../outside')],
  [
    "the user's filter that runs a project file",
    (w) => append(w, '../home/.gitconfig', '[filter "x"]\nclean = sh ls\n'),
  ],
  [
    "a hook in the project's own folder",
    (w) => (w.git('config', 'core.hooksPath', 'hooks'), w.put('hooks/post-index-change', '', 0o755)),
  ],
  [
    'a .git file that leads to a tracked folder',
    (w) => (fs.renameSync(join(w.folder, '.git'), join(w.folder, 'meta')), w.put('.git', 'gitdir: meta')),
  ],
  ["a submodule's config", (w) => (addSubmodule(w), w.git('-C', 'sub', 'config', 'core.fsmonitor', './ls'))],
])('git status is unknown with %s', (_, arrange) => {
  const workspace = scratch();
  arrange(workspace);
  expect(workspace.assess('git status')).toMatchObject({ risk: 'unknown', harmless: false });
});

test('git status is harmless with the usual settings, hooks and submodules, and in a linked worktree', () => {
  const workspace = scratch();
  const { git, assess, root } = workspace;
  git('config', 'core.hooksPath', '.husky/_');
  git('config', 'filter.lfs.clean', 'git-lfs clean -- %f');
  append(
    workspace,
    '../home/.gitconfig',
    '[core]\r\n\tpager = delta ; nice\r\n[alias]\n\tl = "log \\\n --oneline"\n',
  );
  git('worktree', 'add', '-q', '../linked');
  addSubmodule(workspace);
  const linked = { folder: join(root, 'linked'), workspaceFolders: [join(root, 'linked')] };
  expect([assess('git status').harmless, assess('git status', linked).harmless]).toEqual([true, true]);
});

test('git asks in a nested or bare repository, and in one that is wider than the workspace', () => {
  const { git, assess, folder } = scratch();
  git('init', '-q', 'nested');
  git('init', '-q', '--bare', 'bare');
  const src = { folder: join(folder, 'src'), workspaceFolders: [join(folder, 'src')] };
  expect(assess('git -C nested log')).toMatchObject({ risk: 'reads', harmless: false });
  expect(assess('cd bare/refs && git log')).toMatchObject({ risk: 'unknown', harmless: false });
  expect(assess('git log', src)).toMatchObject({ risk: 'reads', harmless: false });
});

test.each(['2', '4'])('index version %s gives the files that git lists', (version) => {
  const { git, put, assess, folder } = scratch();
  put(`src/${'long'.repeat(50)}/é.js`);
  git('add', '-N', '.');
  git('update-index', '--index-version', version);
  const tracked = assess('git grep x').reads.find(({ contents }) => contents);
  const listed = git('ls-files', '-z').split('\0').slice(0, -1);
  expect(filesReached(tracked).files).toEqual(listed.map((name) => join(folder, name)));
});

test('the summary counts the files whose changes would be lost', () => {
  const { put, assess, folder } = scratch();
  for (const name of ['a.txt', 'src/a.js', 'src/b.js', 'untracked']) put(name, 'changed');
  fs.utimesSync(join(folder, 'b.txt'), 1, 1);
  expect(assess('git checkout -- .').summary).toBe('Discards uncommitted changes in 3 files');
  expect(assess('git restore src').summary).toBe('Discards uncommitted changes in 2 files');
});
