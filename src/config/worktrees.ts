import { join, relative } from 'node:path';
import { Disk } from '../bash/disk';
import { findRepository } from '../bash/git/repository';
import { worktreesOf } from '../bash/git/worktrees';
import { needsAcceptance } from './acceptance';
import { ConfigFile } from './config-file';
import { isSameJson } from '../json/canonical';
import type { Settings } from './schema/config';

/** Empty unless the file is in a linked worktree. */
export function sameFileInOtherWorktrees({ path, folder }: ConfigFile, home: string): ConfigFile[] {
  const disk = new Disk();
  const repository = folder === undefined ? undefined : findRepository(folder, disk);
  if (!repository || repository.irregular || repository.gitFolder === repository.commonFolder) return [];
  const { root, commonFolder } = repository;
  const roots = worktreesOf(commonFolder, disk);
  // Any folder can claim to belong to a repository, so the repository must name it too.
  if (!roots.includes(root)) return [];
  return roots
    .filter((other) => other !== root)
    .map((other) => new ConfigFile(join(other, relative(root, path)), home));
}

/** A file that says just what the user accepted in another worktree needs no second acceptance. */
export function inheritAcceptance(file: ConfigFile, others: readonly ConfigFile[], user: Settings): void {
  const { settings } = file;
  // A worktree that has lost its file keeps its restrictions, even if another never had one.
  if (
    others.length === 0 ||
    Object.keys(settings).length === 0 ||
    !needsAcceptance(user, settings, file.acceptance)
  )
    return;
  const same = others
    .map((other) => other.storedAcceptance())
    .find((stored) => isSameJson(stored.settled, settings) && !needsAcceptance(user, settings, stored));
  if (same) file.acceptance = same;
}
