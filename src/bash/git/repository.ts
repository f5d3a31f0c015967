import { dirname, join } from 'node:path';
import type { Disk } from '../disk';

export interface Repository {
  /** The folder that holds `.git` or, for a bare repository, its files. */
  readonly root: string;
  readonly gitFolder: string;
  /** Where the config and the objects lie. It differs from `gitFolder` in a linked worktree. */
  readonly commonFolder: string;
  /** Git would take it for a bare repository, or pass over it. */
  readonly irregular: boolean;
}

export function textOf(path: string, disk: Disk): string | undefined {
  return disk.read(path)?.toString().trim();
}

/** The repository whose top is this folder. See gitrepository-layout(5). */
export function repositoryAt(root: string, disk: Disk): Repository | undefined {
  const has = (folder: string, name: string) => disk.lstat(join(folder, name)) !== undefined;
  const bare = has(root, 'HEAD') && (has(root, 'objects') || has(root, 'commondir'));
  if (!bare && !has(root, '.git')) return undefined;
  const pointer = textOf(join(root, '.git'), disk)?.replace(/^gitdir: /, '');
  const gitFolder = bare ? root : disk.realPath(pointer ?? '.git', root);
  const commonFolder = disk.realPath(textOf(join(gitFolder, 'commondir'), disk) ?? '.', gitFolder);
  const valid =
    /^(ref: refs\/|[0-9a-f]{40})/.test(disk.read(join(gitFolder, 'HEAD'))?.toString() ?? '') &&
    ['objects', 'refs'].every((name) => disk.lstat(join(commonFolder, name))?.isDirectory());
  return { root, gitFolder, commonFolder, irregular: bare || !valid };
}

/** The repository that git finds from a folder. */
export function findRepository(realFolder: string, disk: Disk): Repository | undefined {
  const parent = dirname(realFolder);
  return repositoryAt(realFolder, disk) ?? (parent === realFolder ? undefined : findRepository(parent, disk));
}
