import { statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { orNothing } from '../../errors/caught';
import { changeTimeOf, latestChangeOf } from '../../fs/file-times';
import { namesIn } from '../../fs/missing';
import { Disk } from '../disk';
import { findRepository, repositoryAt, textOf } from './repository';

const CLOCK_TICK_MS = 20;
const MOST_CACHED = 100;

/** For each folder, the last answer and the change times of the paths that it was read from. */
const cache = new Map<string, { others: readonly string[]; times: Map<string, number | undefined> }>();

const statOf = (path: string) => orNothing(() => statSync(path, { throwIfNoEntry: false }));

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
  if (known && [...known.times].every(([path, time]) => timeOf(path) === time)) return known.others;

  const startedAt = Date.now();
  const { others, sources } = readOtherWorktrees(folder);
  const times = new Map(sources.map((path) => [path, timeOf(path)]));
  // A second change within one tick of the file system's clock would leave the same time.
  const isSettled = sources
    .map(statOf)
    .every((stats) => !stats || latestChangeOf(stats) < startedAt - CLOCK_TICK_MS);
  if (cache.size >= MOST_CACHED) cache.clear();
  if (isSettled) cache.set(folder, { others, times });
  return others;
}

function timeOf(path: string): number | undefined {
  const stats = statOf(path);
  return stats && changeTimeOf(stats);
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
