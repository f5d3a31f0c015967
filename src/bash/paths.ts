import { tmpdir } from 'node:os';
import { relative, resolve } from 'node:path';
import { fromPosixSpelling, isInside } from '../fs/paths';
import type { PathUse } from './assessment';
import { type Disk } from './disk';
import { atLeast, type Rating } from './rating';
import { listed, type Invocation, type NamedPath } from './table/entry';
import { HOLE } from './words';

type Place = Pick<Invocation, 'folder' | 'disk' | 'env'>;

const NOT_A_FILE = /^\/dev\/(null|stdout|stderr)$/;

/** Git Bash gives a path such as `/tmp` a meaning of its own. */
const cannotResolve = (name: string) =>
  name.includes(HOLE) || (process.platform === 'win32' && fromPosixSpelling(name).startsWith('/'));

/** Relative to its workspace folder, if it lies in one. */
export function shownPath(realPath: string, disk: Disk): string {
  const [only, ...others] = disk.workspaceFolders;
  return only && others.length === 0 && isInside(only, realPath) ? relative(only, realPath) || '.' : realPath;
}

function isTemporary(realPath: string, { disk, env }: Place): boolean {
  const below = (folder: string) => isInside(disk.realPath(folder), realPath);
  const holdsWorkspace = disk.workspaceFolders.some((folder) => isInside(realPath, folder));
  return ['/tmp', tmpdir()].some(below) && !holdsWorkspace && !(env.HOME && below(env.HOME));
}

/**
 * Adds the paths that a command names. A grant names those outside the workspace and, with `overwrites`,
 * all that are written. Writing outside the workspace is drastic, except to a temporary file.
 */
export function withPaths(
  current: Rating,
  paths: readonly NamedPath[],
  place: Place,
  overwrites: boolean,
): Rating {
  const { folder, disk } = place;
  const reads: PathUse[] = [];
  const writes: PathUse[] = [];
  for (const { name, use, ...below } of paths) {
    const isInput = name === '-' && use !== 'writes' && !disk.lstat(resolve(folder, name));
    if (isInput || NOT_A_FILE.test(name) || cannotResolve(name)) continue;
    const realPath = disk.realPath(name, folder);
    (use === 'writes' ? writes : reads).push({
      path: resolve(folder, fromPosixSpelling(name)),
      realPath,
      inWorkspace: disk.inWorkspace(realPath),
      contents: use !== 'lists',
      ...(below.recursive && !disk.lstat(realPath)?.isFile() && below),
    });
  }
  const shown = (uses: PathUse[]) => [...new Set(uses.map(({ realPath }) => shownPath(realPath, disk)))];
  const readOutside = shown(reads.filter(({ inWorkspace }) => !inWorkspace));
  const written = shown(writes.filter(({ inWorkspace }) => overwrites || !inWorkspace));
  let result: Rating = {
    ...current,
    reads: [...current.reads, ...reads],
    writes: [...current.writes, ...writes],
    pathsComplete: current.pathsComplete && !paths.some(({ name }) => cannotResolve(name)),
    key: [
      ...current.key,
      ...(readOutside.length > 0 ? ['reading', ...readOutside] : []),
      ...(written.length > 0 ? ['writing', ...written] : []),
    ],
  };
  if (readOutside.length > 0 && current.risk === 'reads' && !current.network) {
    result = { ...result, summary: `Reads outside the workspace: ${listed(readOutside)}` };
  }
  if (writes.length > 0) {
    const verb = current.network ? `${current.summary}, and writes` : 'Writes';
    result = atLeast(result, 'changes', `${verb} ${listed(shown(writes))}`);
  }
  const far = shown(writes.filter((use) => !use.inWorkspace && !isTemporary(use.realPath, place)));
  return far.length > 0
    ? atLeast(result, 'drastic', `Changes ${listed(far)}, outside the workspace`)
    : result;
}
