import { dirname, join, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { orNothing } from '../../errors/caught';
import { versionOf } from '../../fs/file-times';
import { namesIn, statOrUndefined } from '../../fs/missing';
import { Disk } from '../disk';
import { findRepository, repositoryAt, textOf } from './repository';

const MOST_CACHED = 100;

/** For each folder, the last answer and the versions of the paths that it was read from. */
const cache = new Map<string, { others: readonly string[]; sources: string[]; versions: unknown[] }>();

/** Each linked worktree's folder in the repository, and the `.git` file that it names. */
function linksOf(commonFolder: string, disk: Disk): { gitFolder: string; dotGit?: string }[] {
  const folder = join(commonFolder, 'worktrees');
  return (orNothing(() => namesIn(folder)) ?? []).map((id) => {
    const gitFolder = join(folder, id);
    const named = textOf(join(gitFolder, 'gitdir'), disk);
    return { gitFolder, dotGit: named && resolve(gitFolder, named) };
  });
}

/** The worktrees that a repository names, and that name it in turn. See gitrepository-layout(5). */
export function worktreesOf(commonFolder: string, disk: Disk): string[] {
  const linked = linksOf(commonFolder, disk).flatMap(({ dotGit }) =>
    dotGit ? disk.realPath(dirname(dotGit)) : [],
  );
  return [dirname(commonFolder), ...linked].filter(
    (root) => repositoryAt(root, disk)?.commonFolder === commonFolder,
  );
}

/** The same folder in each other worktree of its repository. Most calls need this, so it is cached. */
export function inOtherWorktrees(folder: string): readonly string[] {
  const known = cache.get(folder);
  const versions = known?.sources.map((path) => versionOf(statOrUndefined(path))) ?? [];
  if (known && versions.every((version, at) => version && version === known.versions[at]))
    return known.others;

  const { others, sources } = readOtherWorktrees(folder);
  if (cache.size >= MOST_CACHED) cache.clear();
  // Only versions from before a reading vouch for it, so a new list of sources is read twice.
  cache.set(folder, {
    others,
    sources,
    versions: isDeepStrictEqual(sources, known?.sources) ? versions : [],
  });
  return others;
}

/** One of the `sources` changes whenever a repository or a worktree is made, moved or removed. */
function readOtherWorktrees(folder: string): { others: string[]; sources: string[] } {
  const disk = new Disk();
  const repository = findRepository(folder, disk);
  const sources = [join(folder, '.git')];
  for (let at = folder; at !== repository?.root && at !== dirname(at); at = dirname(at))
    sources.push(join(dirname(at), '.git'));
  if (!repository) return { others: [], sources };

  const { root, commonFolder } = repository;
  sources.push(join(commonFolder, 'worktrees'));
  for (const { gitFolder, dotGit } of linksOf(commonFolder, disk))
    sources.push(gitFolder, join(gitFolder, 'gitdir'), ...(dotGit ? [dotGit] : []));
  const others = worktreesOf(commonFolder, disk).filter((other) => other !== root);
  return { others: others.map((other) => join(other, relative(root, folder))), sources };
}
