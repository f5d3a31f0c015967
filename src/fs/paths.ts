// The one place that compares paths. Nothing here touches the disk, and each function takes the platform.
import { posix, win32, type PlatformPath } from 'node:path';

export type Platform = NodeJS.Platform;

export const pathSyntax = (platform: Platform): PlatformPath => (platform === 'win32' ? win32 : posix);

/** By default, the file systems of Windows and macOS take a name in any case. */
export const ignoresCase = (platform: Platform = process.platform) =>
  platform === 'win32' || platform === 'darwin';

/** On Windows: backslashes, a capital drive letter, and no `\\?\` prefix. Elsewhere there is one spelling. */
export function usualSpelling(path: string, platform: Platform = process.platform): string {
  if (platform !== 'win32') return path;
  return path
    .replaceAll('/', '\\')
    .replace(/^\\\\[?.]\\UNC\\/i, '\\\\')
    .replace(/^\\\\[?.]\\(?=[a-z]:)/i, '')
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** Git Bash writes `C:\x` as `/c/x`, and a URI as `/c:/x`. Any other path is returned as it is. */
export function fromPosixSpelling(path: string, platform: Platform = process.platform): string {
  const [, drive, rest] = (platform === 'win32' && /^\/([a-z]):?(?:\/(.*))?$/is.exec(path)) || [];
  return drive === undefined ? path : usualSpelling(`${drive}:/${rest ?? ''}`, platform);
}

/** Windows opens `.env` for `.env.`, `.env ` and `.env::$DATA`. */
function openedName(name: string): string {
  const [file = ''] = /^[a-z]:$/i.test(name) ? [name] : name.split(':', 1);
  let end = file.length;
  while (end > 0 && '. '.includes(file.charAt(end - 1))) end--;
  return end === 0 ? name : file.slice(0, end);
}

/** A path's names. The first is empty for a root that has no name, and the root `/` has only that one. */
function namesOf(path: string, platform: Platform): string[] {
  const names = platform === 'win32' ? usualSpelling(path, platform).split('\\') : path.split('/');
  if (names.at(-1) === '' && names.length > 1) names.pop();
  return platform === 'win32' ? names.map(openedName) : names;
}

function folded(name: string, platform: Platform): string {
  // An accent can be written in two ways, and only macOS takes them for the same name.
  return (platform === 'darwin' ? name.normalize() : name).toLowerCase();
}

/** The same for every spelling of a path. For maps and sets, not for showing or opening. */
export function pathKey(path: string, platform: Platform = process.platform): string {
  const key = namesOf(path, platform).join('/') || '/';
  return ignoresCase(platform) ? folded(key, platform) : key;
}

export function isSamePath(a: string, b: string, platform: Platform = process.platform): boolean {
  return a === b || pathKey(a, platform) === pathKey(b, platform);
}

/**
 * The part of `path` under `folder`, with forward slashes: empty for the folder itself, undefined if it lies
 * elsewhere. Both are absolute, and have no `..`.
 */
export function pathBelow(
  folder: string,
  path: string,
  platform: Platform = process.platform,
): string | undefined {
  if (!ignoresCase(platform)) {
    const root = folder.endsWith('/') ? folder : `${folder}/`;
    return path.startsWith(root) || `${path}/` === root ? path.slice(root.length) : undefined;
  }
  const [above, names] = [namesOf(folder, platform), namesOf(path, platform)];
  const isSame = (name: string, at: number) =>
    at < names.length && folded(name, platform) === folded(names[at] ?? '', platform);
  return above.every(isSame) ? names.slice(above.length).join('/') : undefined;
}

/** Whether `path` is `folder` or lies under it. */
export function isInside(folder: string, path: string, platform: Platform = process.platform): boolean {
  return pathBelow(folder, path, platform) !== undefined;
}

/** Whether it is the address of a file on an SSH host. */
export const isRemote = (path: string) => path.startsWith('ssh://');
