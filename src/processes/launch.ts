import crossSpawn from 'cross-spawn';
import type { ChildProcess, StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { identify, type Identity } from './process-table';
import { isFolder } from '../fs/missing';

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
  const path = env.PATH ?? env.Path ?? '';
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

/**
 * Starts a process as the leader of a new session, so that it has no terminal to prompt on and its
 * descendants can be told from ours. cross-spawn makes `.cmd` launchers work on Windows.
 */
export async function launch(
  what: Launch,
  stdio: StdioOptions,
): Promise<{ child: ChildProcess; identity: Identity }> {
  const { command, args, cwd, env } = what;
  try {
    // On Windows `detached` means a console window instead.
    const detached = process.platform !== 'win32';
    const child = crossSpawn(command, [...args], { cwd, env, stdio, detached, windowsHide: true });
    if (child.pid !== undefined) return { child, identity: identify(child.pid) };
    throw (await once(child, 'error'))[0];
  } catch (cause) {
    throw new LaunchError(explain(cause as NodeJS.ErrnoException, what), { cause });
  }
}
