import { basename, dirname, delimiter, isAbsolute, join } from 'node:path';
import type { Invocation } from './table/entry';

type Place = Pick<Invocation, 'folder' | 'disk' | 'env'>;

const BUILTINS = new Set([
  ':',
  '[',
  'cd',
  'command',
  'echo',
  'false',
  'printf',
  'pwd',
  'set',
  'test',
  'true',
  'type',
]);
const SYSTEM_FOLDERS = ['/bin', '/usr/bin'];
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

/**
 * Finds the file that a command's first word runs. `afterChanges` says that an earlier command of the line
 * may have put a program in a workspace folder on the `PATH`.
 */
export function locateProgram(
  word: string,
  place: Place,
  { inShell, afterChanges }: { inShell: boolean; afterChanges: boolean },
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
    const isProjects = !isAbsolute(entry) || inWorkspace(entry);
    const realPath = EXTENSIONS.map((extension) => disk.realPath(join(entry, word + extension), folder)).find(
      (path) => disk.lstat(path)?.isFile() && disk.isExecutable(path),
    );
    if (realPath)
      return { origin: isProjects || inWorkspace(realPath) ? 'workspace' : 'installed', realPath };
    if (isProjects && afterChanges) return { origin: 'workspace' };
  }
  return { origin: 'installed' };
}
