import crossSpawn from 'cross-spawn';
import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { identify, type Identity } from './process-table';
import { orNothing } from '../errors/caught';
import { isFolder } from '../fs/missing';
import { findOnWindowsPath } from '../fs/windows-program';
import { variableIn } from '../text/variable-names';
import { withMarkFile } from './mark-file';
import { keepingQuotes } from './windows/cmd';
import { putInJob } from './windows/job-objects';

/** A process could not be started. The message names the cause and the fix. */
export class LaunchError extends Error {}

export interface Launch {
  command: string;
  args: readonly string[];
  cwd: string;
  env: Record<string, string>;
}

function notFound({ command, env }: Launch): string {
  const spaces = /\s/.test(command) ? ' If part of it is an argument, move that part to "args".' : '';
  if (/[\\/]/.test(command)) {
    return `Command not found: ${command}. Check that the file exists, and the interpreter that its first line names.${spaces}`;
  }
  const path = variableIn(env, 'PATH') ?? '';
  return `Command not found: ${command}. Install it, or give its full path.${spaces} The PATH searched was: ${path}`;
}

function explain(error: NodeJS.ErrnoException, launch: Launch): string {
  const { command, cwd } = launch;
  if (!isFolder(cwd)) return `The folder ${cwd} does not exist. Create it, or choose another working folder.`;
  switch (error.code) {
    case 'ENOENT':
    case 'ENOTDIR':
      return notFound(launch);
    case 'EACCES':
      return `No permission to run ${command} in ${cwd}. Make it an executable file (chmod +x), or run it through its interpreter.`;
    case 'E2BIG':
      return 'The command is longer than the system allows. Put the long part in a file, and name that file.';
    default:
      return `Could not start ${command}: ${error.message}`;
  }
}

type Stdio = Extract<StdioOptions, unknown[]>;

/**
 * Starts a process as the leader of a new session, so that it has no terminal to prompt on and its
 * descendants can be told from ours. `mark` is the one in its environment, for where that cannot be read.
 */
export async function launch(
  what: Launch,
  stdio: Stdio,
  mark?: string,
): Promise<{ child: ChildProcess; identity: Identity; isTraceable: boolean }> {
  try {
    const child =
      process.platform === 'win32' ? spawnOnWindows(what, stdio) : spawnOnPosix(what, stdio, mark);
    const { pid } = child;
    if (pid === undefined) throw (await once(child, 'error'))[0];
    const isTraceable =
      process.platform !== 'win32' ||
      mark === undefined ||
      (orNothing(() => (putInJob(pid, mark), true)) ?? false);
    return { child, identity: identify(pid), isTraceable };
  } catch (cause) {
    throw new LaunchError(explain(cause as NodeJS.ErrnoException, what), { cause });
  }
}

function spawnOnPosix({ command, args, cwd, env }: Launch, stdio: Stdio, mark?: string): ChildProcess {
  const start = (all: StdioOptions) => spawn(command, args, { cwd, env, stdio: all, detached: true });
  return process.platform === 'darwin' && mark !== undefined
    ? withMarkFile(mark, stdio, start)
    : start(stdio);
}

/** cross-spawn makes `.cmd` launchers work. `detached` would mean a console window here. */
function spawnOnWindows({ command, args, cwd, env }: Launch, stdio: Stdio): ChildProcess {
  const path = /[\\/]/.test(command) ? '' : variableIn(env, 'PATH');
  const program = findOnWindowsPath(command, path, ['.com', '.exe', '.bat', '.cmd']) ?? command;
  return crossSpawn(program, keepingQuotes(command, args), { cwd, env, stdio, windowsHide: true });
}
