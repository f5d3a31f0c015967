import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inOtherWorktrees } from '../../src/bash/git/worktrees';
import { approvalsWith } from '../fixtures/approvals';

test('the cached worktrees follow a repository that is made, and a worktree that is added, moved and removed', async () => {
  const { folder } = approvalsWith();
  const inner = join(folder, 'pkg');
  mkdirSync(inner);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@a.invalid', ...args], {
      cwd: folder,
      stdio: 'ignore',
    });
  const expectThenCached = async (roots) => {
    expect(inOtherWorktrees(inner)).toEqual(roots.map((root) => join(root, 'pkg')));
    await expect.poll(() => inOtherWorktrees(inner) === inOtherWorktrees(inner)).toBe(true);
  };
  const [first, moved] = [join(folder, '../first'), join(folder, '../moved')];

  await expectThenCached([]);
  git('init');
  git('commit', '--allow-empty', '-m', 'First');
  await expectThenCached([]);
  git('worktree', 'add', first);
  await expectThenCached([first]);
  git('worktree', 'move', first, moved);
  await expectThenCached([moved]);
  git('worktree', 'remove', moved);
  await expectThenCached([]);
});
