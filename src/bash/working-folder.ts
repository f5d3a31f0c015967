import { isAbsolute, resolve } from 'node:path';
import { fromPosixSpelling } from '../fs/paths';
import type { ShellContext } from './assessment';
import type { Disk } from './disk';
import { isLiteral, type Word } from './words';

const MAX_FOLDERS = 4;

/** What is known of the shell at one point of a line. */
export interface ShellState {
  /** Each value that `$PWD` may have. Empty at a point that cannot be reached. */
  readonly folders: readonly string[];
  /** Something may have changed the folder, a variable or the meaning of a name in a way that is not known. */
  readonly uncertain: boolean;
}

/** The state after a command, if it succeeds and if it fails. */
export interface Outcome {
  readonly ok: ShellState;
  readonly failed: ShellState;
}

export const always = (state: ShellState): Outcome => ({ ok: state, failed: state });

export function either(...states: readonly ShellState[]): ShellState {
  const folders = [...new Set(states.flatMap((state) => state.folders))];
  const uncertain = folders.length > MAX_FOLDERS || states.some((state) => state.uncertain);
  return { folders: folders.slice(-MAX_FOLDERS), uncertain };
}

/** Bash keeps an inherited `$PWD`, with its links, if that names the folder that it starts in. */
export function startingState({ folder, env }: ShellContext, disk: Disk): ShellState {
  const real = disk.realPath(folder);
  const inherited = env.PWD && isAbsolute(env.PWD) && disk.realPath(env.PWD) === real;
  return { folders: [inherited ? (env.PWD ?? real) : real], uncertain: false };
}

/** Where `cd` with these arguments leads from `folder`. Undefined if that is not sure. */
export function cdTarget(
  args: readonly Word[],
  folder: string,
  env: ShellContext['env'],
  disk: Disk,
): string | undefined {
  const [target, ...others] = args[0]?.text === '--' ? args.slice(1) : args;
  const name = target ? target.text : env.HOME;
  if (!name || name.startsWith('-') || others.length > 0 || (target && !isLiteral(target))) return undefined;
  if (env.CDPATH && !/^(\/|\.\.?(\/|$))/.test(name)) return undefined;
  // Git Bash gives a path such as `/tmp` a meaning of its own.
  if (process.platform === 'win32' && fromPosixSpelling(name).startsWith('/')) return undefined;
  // Bash tries `link/..` as text first, and then as the kernel reads it.
  const logical = resolve(folder, fromPosixSpelling(name));
  return disk.realPath(logical) === disk.realPath(name, folder) ? logical : undefined;
}
