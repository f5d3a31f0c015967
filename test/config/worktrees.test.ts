import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unacceptedToolOf } from '../../src/helpers/catalog/pending-tool';
import { workspaceConfigFile, workspacePaths } from '../../src/state/workspace-paths';
import { home, put } from './home';

const settings = { mcpServers: { a: { command: './server' } } };

async function repository() {
  const space = home();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.test', ...args], {
      cwd: space.folder,
      stdio: 'ignore',
    });
  put(space.file, settings);
  const tree = join(space.root, 'tree');
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'one'], ['worktree', 'add', tree]])
    git(...args);
  const openIn = (folder) => space.open({ paths: workspacePaths([folder], space.home) });
  const main = await space.open();
  return { ...space, tree, openIn, accept: () => main.accept(main.pending[0]) };
}

test('a worktree gets the helpers once the same config is accepted in its repository, and until then says why not', async () => {
  const { tree, openIn, accept } = await repository();
  const config = await openIn(tree);
  const why = (name) => unacceptedToolOf(config.unacceptedHelpers(), name)?.whyUnavailable();
  expect([why('a__tool'), why('b__tool')]).toEqual([expect.stringContaining('callkeeper accept'), undefined]);
  accept();
  await expect.poll(() => Object.keys(config.current.mcpServers)).toEqual(['a']);
  expect([config.pending, why('a__tool')]).toEqual([[], undefined]);

  put(workspaceConfigFile(tree), { mcpServers: { a: { command: './other' } } });
  expect(await openIn(tree)).toMatchObject({ pending: [{}], current: settings });
});

test('a folder that only claims to be a worktree, or to own one, is asked', async () => {
  const { root, folder, tree, openIn, accept } = await repository();
  accept();
  const copy = join(root, 'copy');
  cpSync(tree, copy, { recursive: true });

  const forged = join(root, 'forged');
  cpSync(tree, forged, { recursive: true });
  cpSync(join(folder, '.git'), join(forged, 'own'), { recursive: true });
  put(join(forged, '.git'), 'gitdir: own/worktrees/tree');
  put(join(forged, 'own/worktrees/tree/gitdir'), join(forged, '.git'));
  put(join(forged, 'own/worktrees/victim/gitdir'), join(folder, '.git'));
  for (const stranger of [copy, forged]) expect((await openIn(stranger)).current.mcpServers).toEqual({});
});
