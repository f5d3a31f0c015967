import { dirname, join } from 'node:path';
import { isInside } from '../fs/paths';
import { wildcard } from '../patterns/wildcard';
import type { FilesReached, PathUse } from './assessment';
import { Disk } from './disk';
import { nameMatcher } from './expansion/globs';
import { trackedFiles } from './git/index-file';
import { findRepository } from './git/repository';

/** What ripgrep's ignore files say, as far as it is sure. To reach too much is safe, and too little is not. */
interface Ignores {
  /** Names that `.gitignore` lists, with no wildcard but `*`, such as `node_modules` and `*.pem`. */
  readonly names: readonly string[];
  /** Matchers for the `!name` lines, which bring back a file even if it is hidden. */
  readonly restored: readonly ((name: string) => boolean)[];
}

/** The files that a recursive use reaches below its folder, so that a path rule can be tried on each. */
export function filesReached(use: PathUse): FilesReached {
  const disk = new Disk();
  if (!use.recursive) return { files: [], complete: true };
  const printed = use.askGit?.();
  if (printed) return printed;
  const files = use.recursive === 'tracked' ? inGit(use, disk) : undefined;
  return { files: files ?? onDisk(use, disk), complete: !disk.exhausted };
}

function inGit({ realPath }: PathUse, disk: Disk): string[] | undefined {
  const repository = findRepository(realPath, disk);
  const tracked = repository && trackedFiles(repository, disk);
  return tracked?.map(({ path }) => path).filter((path) => isInside(realPath, path));
}

function ignoresIn(folder: string, inherited: Ignores, inRepository: boolean, disk: Disk): Ignores {
  const linesOf = (name: string) => disk.read(join(folder, name))?.toString().split(/\r?\n/) ?? [];
  const lines = linesOf('.gitignore');
  const restored = [...lines, ...linesOf('.ignore'), ...linesOf('.rgignore')]
    .filter((line) => line.startsWith('!'))
    .map((line) => line.trim().slice(1).split('/').findLast(Boolean) ?? '*')
    .map((name) => (name.includes('{') ? undefined : nameMatcher(name)) ?? (() => true));
  const names = inRepository ? lines.filter((line) => /^\/?[\w.*-]+\/?$/.test(line)) : [];
  return {
    names: [...inherited.names.filter((name) => !name.startsWith('/')), ...names],
    restored: [...inherited.restored, ...restored],
  };
}

function isIgnored(name: string, isFolder: boolean, { names, restored }: Ignores, hidden: boolean): boolean {
  const lists = (line: string) =>
    (isFolder || !line.endsWith('/')) && wildcard(line.replaceAll('/', ''))(name);
  const ignored = (!hidden && name.startsWith('.')) || names.some(lists);
  return ignored && !restored.some((matches) => matches(name));
}

function onDisk({ realPath, recursive, skips, restores }: PathUse, disk: Disk): string[] {
  const files: string[] = [];
  const obeysIgnores = recursive === 'visible' || recursive === 'unignored';
  const root = obeysIgnores ? findRepository(realPath, disk)?.root : undefined;
  let above: Ignores = { names: [], restored: restores ? [restores] : [] };
  for (let folder = realPath; obeysIgnores && folder !== dirname(folder);) {
    above = ignoresIn((folder = dirname(folder)), above, false, disk);
  }
  const pending = [{ folder: realPath, inherited: above }];
  for (const { folder, inherited } of pending) {
    // A nested repository does not take on the names that the outer one ignores.
    const own = obeysIgnores && disk.lstat(join(folder, '.git')) ? { ...inherited, names: [] } : inherited;
    const ignores = obeysIgnores ? ignoresIn(folder, own, root !== undefined, disk) : undefined;
    for (const entry of disk.entries(folder)) {
      const { name } = entry;
      const isFolder = entry.isDirectory();
      const { names = [], restored = [] } = ignores ?? {};
      // Matching costs up to the square of the name's length for each pattern.
      if (!disk.spend(names.length / 100 + ((1 + restored.length) * name.length ** 2) / 5000)) return files;
      const ignored = ignores && isIgnored(name, isFolder, ignores, recursive === 'unignored');
      if (ignored || skips?.(name, isFolder)) continue;
      if (isFolder) pending.push({ folder: join(folder, name), inherited: ignores ?? inherited });
      else files.push(join(folder, name));
    }
  }
  return files;
}
