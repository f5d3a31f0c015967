import { dirname, join, relative, resolve } from 'node:path';
import { orNothing } from '../../errors/caught';
import { namesIn } from '../../fs/missing';
import { Disk } from '../disk';
import { findRepository, repositoryAt, textOf } from './repository';

/** The worktrees that a repository names, and that name it in turn. See gitrepository-layout(5). */
export function worktreesOf(commonFolder: string, disk: Disk): string[] {
  const folder = join(commonFolder, 'worktrees');
  const linked = (orNothing(() => namesIn(folder)) ?? []).flatMap((id) => {
    const dotGit = textOf(join(folder, id, 'gitdir'), disk);
    return dotGit ? disk.realPath(dirname(resolve(folder, id, dotGit))) : [];
  });
  return [dirname(commonFolder), ...linked].filter(
    (root) => repositoryAt(root, disk)?.commonFolder === commonFolder,
  );
}

/** The same folder in each other worktree of its repository. */
export function inOtherWorktrees(folder: string): string[] {
  const disk = new Disk();
  const repository = findRepository(folder, disk);
  if (!repository) return [];
  const { root, commonFolder } = repository;
  return worktreesOf(commonFolder, disk).flatMap((other) =>
    other === root ? [] : join(other, relative(root, folder)),
  );
}
