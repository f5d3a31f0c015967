import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { variableIn } from '../text/variable-names';
import { LaunchError } from './launch';
import type { Environment } from './login-environment';

/** Variables for every shell command, unless the user's environment sets them. */
export const COMMAND_DEFAULTS = {
  // Python holds its output back when that is a pipe, and a job's log would stay empty.
  PYTHONUNBUFFERED: '1',
  // `git status` runs unasked because it only reads. Without this it would lock and rewrite the index.
  GIT_OPTIONAL_LOCKS: '0',
};

/**
 * The shell for commands. Approval rules read a command as bash, so it never runs in the user's own shell,
 * where the same text could mean something else.
 */
export function findBash(env: Environment): string {
  const folders = (variableIn(env, 'PATH') ?? '').split(delimiter).filter(isAbsolute);
  if (process.platform !== 'win32') {
    return [...folders, '/bin'].map((folder) => join(folder, 'bash')).find(existsSync) ?? '/bin/sh';
  }
  // The bash.exe on a Windows PATH is usually WSL's, which runs in another system. Git's lies near git.exe.
  const homes = folders
    .filter((folder) => existsSync(join(folder, 'git.exe')))
    .flatMap((folder) => [join(folder, '..'), join(folder, '..', '..')]);
  const programs = variableIn(env, 'ProgramFiles') ?? 'C:\\Program Files';
  const usersPrograms = join(variableIn(env, 'LOCALAPPDATA') ?? programs, 'Programs');
  const bash = [...homes, join(programs, 'Git'), join(usersPrograms, 'Git')]
    .map((home) => join(home, 'bin', 'bash.exe'))
    .find(existsSync);
  if (bash) return bash;
  throw new LaunchError('Commands run in bash, and none was found. Install Git for Windows, which has one.');
}

/**
 * How bash is given a script. MSYS2 parses its command line by rules of its own, which halve backslashes and
 * cut a long argument. So on Windows bash reads the script from `input`, and runs it only if it came whole.
 */
export function bashArguments(
  script: string,
  platform = process.platform,
): { args: string[]; input?: Buffer } {
  if (platform !== 'win32') return { args: ['-c', '--', script] };
  const input = Buffer.from(script);
  const read = `LC_ALL=C read -r -N ${input.length} || exit 126`;
  return { args: ['-c', `${read}; exec </dev/null; eval "unset REPLY; $REPLY"`], input };
}
