import { basename, dirname, delimiter, isAbsolute, join } from 'node:path';
import type { Disk } from './disk';
import type { Invocation } from './table/entry';

type Place = Pick<Invocation, 'folder' | 'disk' | 'env'>;

const BUILTINS = new Set([
  '.',
  ':',
  '[',
  'cd',
  'command',
  'echo',
  'false',
  'printf',
  'pwd',
  'set',
  'source',
  'test',
  'true',
  'type',
]);
const SYSTEM_FOLDERS = ['/bin', '/usr/bin'];
const VERSION_FILES = ['.tool-versions', '.python-version', '.node-version', 'mise.toml', '.mise.toml'];
const EXTENSIONS = process.platform === 'win32' ? ['', '.exe', '.cmd'] : [''];

export interface ProgramLocation {
  /** `installed` is the program that the table describes. Another may only share its name. */
  readonly origin: 'installed' | 'workspace' | 'elsewhere';
  /** With links followed. Absent for a builtin, and for a program that is not found. */
  readonly realPath?: string;
}

/** Whether the environment makes Bash, or any program, load code from the workspace or act differently. */
function loadsOtherCode(name: string, { env, disk, folder }: Place): boolean {
  if (env[`BASH_FUNC_${name}%%`] ?? env[`BASH_FUNC_${name}()`] ?? env.BASHOPTS ?? env.GLOBIGNORE) return true;
  if (/noglob|physical|posix|keyword/.test(env.SHELLOPTS ?? '')) return true;
  return [env.BASH_ENV, env.LD_PRELOAD, env.LD_LIBRARY_PATH, env.DYLD_INSERT_LIBRARIES]
    .flatMap((list) => list?.split(delimiter) ?? [])
    .some((path) => path !== '' && disk.inWorkspace(disk.realPath(path, folder)));
}

/** A version manager's shim runs whatever the nearest version file names, which can be a path. */
function versionFileNamesPath(folder: string, disk: Disk): boolean {
  if (!disk.inWorkspace(folder) || folder === dirname(folder)) return false;
  const texts = VERSION_FILES.map((name) => disk.read(join(folder, name))?.toString() ?? '');
  return texts.some((text) => /path:|\.[./]/.test(text)) || versionFileNamesPath(dirname(folder), disk);
}

/** Finds the file that a command's first word runs. `written` holds what earlier commands of the line write. */
export function locateProgram(
  word: string,
  place: Place,
  { inShell, written }: { inShell: boolean; written: ReadonlySet<string> },
): ProgramLocation {
  const { env, disk, folder } = place;
  if (loadsOtherCode(word, place)) return { origin: 'elsewhere' };
  if (inShell && BUILTINS.has(word)) return { origin: 'installed' };
  // With no PATH, Bash's own default ends in the working folder.
  const searched = (env.PATH ?? env.Path ?? [...SYSTEM_FOLDERS, '.'].join(delimiter)).split(delimiter);
  const inWorkspace = (path: string) => disk.inWorkspace(disk.realPath(path, folder));

  if (basename(word) !== word) {
    const realPath = disk.realPath(word, folder);
    if (inWorkspace(word) || inWorkspace(dirname(word))) return { origin: 'workspace', realPath };
    const installed = isAbsolute(word) && [...SYSTEM_FOLDERS, ...searched].includes(dirname(word));
    return { origin: installed ? 'installed' : 'elsewhere', realPath };
  }
  for (const entry of searched) {
    const candidates = EXTENSIONS.map((extension) => disk.realPath(join(entry, word + extension), folder));
    if (candidates.some((path) => isWritten(path, written))) return { origin: 'workspace' };
    const realPath = candidates.find((path) => disk.lstat(path)?.isFile() && disk.isExecutable(path));
    if (!realPath) continue;
    const isProjects =
      !isAbsolute(entry) ||
      [entry, realPath].some(inWorkspace) ||
      (basename(entry) === 'shims' && versionFileNamesPath(folder, disk));
    return { origin: isProjects ? 'workspace' : 'installed', realPath };
  }
  return { origin: 'installed' };
}

/** Whether the file, or one of the two folders above it, as in `node_modules/.bin`, is written. */
function isWritten(path: string, written: ReadonlySet<string>): boolean {
  return [path, dirname(path), dirname(dirname(path))].some((each) => written.has(each));
}
