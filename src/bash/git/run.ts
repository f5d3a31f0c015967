// Runs git for Callkeeper's own questions, all of which only read.
import { execFile, spawnSync } from 'node:child_process';
import { findOnWindowsPath } from '../../fs/windows-program';
import { variableIn } from '../../text/variable-names';

export interface GitOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly maxBytes: number;
  readonly timeoutMs?: number;
}

/** A repository's config can name programs for both of these. */
const INERT = ['-c', 'core.fsmonitor=', '-c', 'protocol.allow=never'];

function launchOf(folder: string, args: readonly string[], { env, maxBytes, timeoutMs }: GitOptions) {
  const file = process.platform === 'win32' ? findOnWindowsPath('git', variableIn(env, 'PATH')) : 'git';
  const options = {
    env: { ...env, GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' },
    encoding: 'buffer',
    maxBuffer: maxBytes,
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
    windowsHide: true,
  } as const;
  return file === undefined ? undefined : { file, args: ['-C', folder, ...INERT, ...args], options };
}

/** What git prints. Undefined if it is missing, fails or passes a limit. */
export function runGit(
  folder: string,
  args: readonly string[],
  { input, signal, ...limits }: GitOptions & { readonly input?: string; readonly signal?: AbortSignal },
): Promise<Buffer | undefined> {
  const launch = launchOf(folder, args, limits);
  return new Promise((done) => {
    if (!launch) return done(undefined);
    const child = execFile(launch.file, launch.args, { ...launch.options, signal }, (error, stdout) =>
      done(error ? undefined : stdout),
    );
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** For the assessment of a command, which cannot wait. Undefined if git is missing. */
export function runGitSync(folder: string, args: readonly string[], options: GitOptions) {
  const launch = launchOf(folder, args, options);
  return launch && spawnSync(launch.file, launch.args, launch.options);
}
