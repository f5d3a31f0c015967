import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { findWorkspace } from '../../src/cli/workspace-search';
import { workspacePaths } from '../../src/state/workspace-paths';
import { HostSocket } from '../../src/gateway/socket/host-socket';
import { scratch } from '../fixtures/workspace';

let workspace;
beforeEach(() => {
  workspace = scratch();
  for (const name of ['CALLKEEPER_HOME', 'HOME', 'USERPROFILE']) vi.stubEnv(name, workspace.env[name]);
});
afterEach(() => {
  vi.unstubAllEnvs();
  workspace.remove();
});

const at = (path) => join(workspace.root, path);
function touch(path) {
  mkdirSync(dirname(at(path)), { recursive: true });
  writeFileSync(at(path), '{}');
}
async function foldersFrom(path, named?) {
  mkdirSync(at(path), { recursive: true });
  return (await findWorkspace(named, at(path))).paths.folders;
}

test('the nearest config wins, and with none the current folder', async () => {
  expect(await foldersFrom('work/a/b')).toEqual([at('work/a/b')]);
  touch('work/.vscode/callkeeper.json');
  expect(await foldersFrom('work/a/b')).toEqual([at('work')]);
  touch('work/a/.vscode/callkeeper.json');
  expect(await foldersFrom('work/a/b')).toEqual([at('work/a')]);
});

test('the search stops at a git root, so a nested worktree is its own workspace', async () => {
  touch('work/.vscode/callkeeper.json');
  touch('work/.git/HEAD');
  touch('work/trees/fix/.git');
  expect(await foldersFrom('work/trees')).toEqual([at('work')]);
  expect(await foldersFrom('work/trees/fix')).toEqual([at('work/trees/fix')]);
});

test('with nothing to mark it, a subfolder belongs to its git root, or to the folder that has its history', async () => {
  const use = (path) => mkdirSync(workspacePaths([at(path)]).state, { recursive: true });
  touch('work/.git/HEAD');
  expect(await foldersFrom('work/pkg')).toEqual([at('work')]);
  use('work/pkg');
  expect(await foldersFrom('work/pkg')).toEqual([at('work/pkg')]);
  use('work');
  expect(await foldersFrom('work/pkg')).toEqual([at('work')]);

  expect(await foldersFrom('plain/pkg')).toEqual([at('plain/pkg')]);
  use('plain');
  expect(await foldersFrom('plain/pkg')).toEqual([at('plain')]);
});

test('the home folder and / are never a workspace', async () => {
  touch('user/.vscode/callkeeper.json');
  expect(await foldersFrom('user')).toEqual([]);
  expect(await foldersFrom('user/project')).toEqual([at('user/project')]);
  expect(await foldersFrom('work', at('user'))).toEqual([]);
  expect((await findWorkspace(undefined, '/')).paths.folders).toEqual([]);
});

test('a running host marks each of its folders, which all lead to the whole workspace', async () => {
  mkdirSync(at('second'));
  const paths = workspacePaths([at('work'), at('second')]);
  const socket = await HostSocket.claim(paths, 'window');
  expect(await foldersFrom('work/deep')).toEqual(paths.folders);
  expect(await foldersFrom('second/deep')).toEqual(paths.folders);
  socket.release();
  expect(await foldersFrom('second/deep')).toEqual([at('second/deep')]);
});

test('--workspace is taken as it is, through symlinks, and must be a folder', async () => {
  touch('work/.vscode/callkeeper.json');
  touch('work/a/file');
  symlinkSync(at('work/a'), at('link'));
  expect(await foldersFrom('user', at('link'))).toEqual([at('work/a')]);
  for (const path of ['missing', 'work/a/file'])
    await expect(findWorkspace(at(path))).rejects.toThrow('not a folder');
});
