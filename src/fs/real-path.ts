import { existsSync, promises, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, win32 } from 'node:path';
import { orNothing } from '../errors/caught';
import { orMissing } from './missing';
import { pathBelow, usualSpelling } from './paths';

/**
 * The one spelling of a file that exists: no links, and each name in the case that it has on disk. Node's
 * plain `realpathSync` keeps the case that it was given, and short names such as `PROGRA~1`.
 */
export function realPath(path: string): string {
  try {
    return onItsDrive(path, realpathSync.native(path));
  } catch (error) {
    return despiteDriver(path, error);
  }
}

export function realPathAsync(path: string): Promise<string> {
  return promises.realpath(path).then(
    (real) => onItsDrive(path, real),
    (error: unknown) => despiteDriver(path, error),
  );
}

/** Like `realpath`, but it also follows a dangling link, and takes a path whose end does not exist yet. */
export async function resolveLinks(path: string, hops = 0): Promise<string> {
  const real = await orMissing(realPathAsync(path));
  if (real !== null) return real;
  if (hops > 40) throw new Error(`Too many symbolic links in ${path}`);
  if (dirname(path) === path) return path;
  const folder = await resolveLinks(dirname(path), hops);
  const own = join(folder, basename(path));
  const isLink = (await orMissing(promises.lstat(own)))?.isSymbolicLink();
  return isLink ? resolveLinks(resolve(folder, await promises.readlink(own)), hops + 1) : own;
}

/** Also for a path whose last parts do not exist yet. */
export function realPathEvenIfMissing(path: string): string {
  if (existsSync(path)) return realPath(path);
  return dirname(path) === path ? path : resolve(realPathEvenIfMissing(dirname(path)), basename(path));
}

/** Windows turns a mapped drive into its `\\server\share`, where cmd.exe refuses to work. */
function onItsDrive(path: string, real: string): string {
  if (process.platform !== 'win32') return real;
  const drive = /^[A-Z]:\\/.exec(usualSpelling(win32.resolve(path)))?.[0];
  if (drive === undefined || !real.startsWith('\\\\')) return usualSpelling(real);
  const share = orNothing(() => realpathSync.native(drive));
  const below = share && pathBelow(share, real);
  return below === undefined ? real : win32.join(drive, below);
}

/** Some RAM disks and virtual drives on Windows cannot tell a file's final name. */
function despiteDriver(path: string, error: unknown): string {
  const { code = '' } = error as NodeJS.ErrnoException;
  if (process.platform !== 'win32' || !['EISDIR', 'UNKNOWN'].includes(code)) throw error;
  return usualSpelling(realpathSync(path));
}
