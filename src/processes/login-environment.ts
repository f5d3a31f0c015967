import { randomUUID } from 'node:crypto';
import { homedir, userInfo } from 'node:os';
import { basename, delimiter } from 'node:path';
import { mergeVariables } from '../text/variable-names';
import { within } from '../async/waiting';
import { launch } from './launch';
import { OwnedProcess } from './owned-process';
import { Ring } from './ring';

export type Environment = Record<string, string>;

const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin';
const PATIENCE_MS = 10_000;
const OUTPUT_BYTES = 4 * 1024 * 1024;
/** What describes one process rather than the user, and what would let a child pose as an agent. */
const NOT_PASSED_ON =
  /^(?:_|PWD|OLDPWD|SHLVL|ELECTRON_RUN_AS_NODE|CALLKEEPER_TOKEN|VSCODE_(?:ESM_ENTRYPOINT|HANDLES_\w+|NLS_CONFIG))$/;

function passable(environment: NodeJS.ProcessEnv): Environment {
  const entries = Object.entries(environment).filter(([name]) => !NOT_PASSED_ON.test(name));
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
}

/** A PATH's folders before the first that matches, and the rest. */
function splitPath(path: string, boundary: RegExp): [string[], string[]] {
  const folders = path.split(delimiter).filter(Boolean);
  const at = folders.findIndex((folder) => boundary.test(folder));
  return at < 0 ? [folders, []] : [folders.slice(0, at), folders.slice(at)];
}

/**
 * What was inherited wins, since it may come from a terminal with a virtual environment active. A program started
 * from the desktop inherits only the system's folders, so the login PATH's own go before those.
 */
export function mergeEnvironments(inherited: Environment, login: Environment): Environment {
  const merged = { ...login, ...inherited };
  if (login.PATH === undefined) return merged;
  const [ownFirst, ownRest] = splitPath(inherited.PATH ?? '', /^(\/usr(\/local)?)?\/s?bin$/);
  const [loginFirst, loginRest] = splitPath(login.PATH, /^(\/usr)?\/bin$/);
  const folders = new Set([...ownFirst, ...loginFirst, ...ownRest, ...loginRest]);
  return { ...merged, PATH: [...folders].join(delimiter) };
}

/** The shell-env package does this too, but with no deadline, and it misreads values of several lines. */
async function askLoginShell(inherited: Environment, patienceMs: number): Promise<Environment> {
  const command = inherited.SHELL ?? userInfo().shell ?? '/bin/sh';
  const fence = randomUUID();
  const script = `/bin/echo ${fence}; /usr/bin/env -0; /bin/echo ${fence}`;
  const args = /csh$/.test(basename(command)) ? ['-ic', script] : ['-i', '-l', '-c', script];
  const cwd = inherited.HOME ?? homedir();
  const launched = await launch({ command, args, cwd, env: inherited }, ['ignore', 'pipe', 'ignore']);

  const output = new Ring(OUTPUT_BYTES);
  // No mark: what a profile starts, such as a key agent, is the user's.
  const shell = new OwnedProcess({
    ...launched,
    leftovers: 'keep',
    readers: [[launched.child.stdout, (chunk) => output.push(chunk)]],
    graceMs: () => 0,
  });
  if (!(await within(patienceMs, shell.ended))) await shell.stop();
  launched.child.stdout?.destroy();

  const listing = output.bytes().toString().split(`${fence}\n`).at(-2) ?? '';
  const variables = listing.split('\0').map((entry) => /^([^=\s]+)=(.*)$/s.exec(entry));
  return Object.fromEntries(variables.flatMap((match) => (match ? [match.slice(1)] : []))) as Environment;
}

/** What belongs to one activated Python environment, and would be wrong beside another agent's PATH. */
const ACTIVATION = /^(VIRTUAL_ENV(_PROMPT)?|CONDA_(PREFIX|DEFAULT_ENV|SHLVL|PROMPT_MODIFIER))$/;

/** Some agents give their servers only a few variables. The host's fill in the rest, such as the SSH agent's. */
export async function agentEnvironment(own: Environment, lent: NodeJS.ProcessEnv): Promise<Environment> {
  const filling = Object.entries(lent).filter(([name]) => !ACTIVATION.test(name));
  return loginEnvironment(mergeVariables([Object.fromEntries(filling), own]));
}

/** The user's login environment. If their shell fails or hangs, the host's own has to do. */
export async function loginEnvironment(own = process.env, patienceMs = PATIENCE_MS): Promise<Environment> {
  const inherited = passable(own);
  if (process.platform === 'win32') return inherited;
  // From the system's PATH, or a profile would put its own folders before an activated environment's.
  const login = await askLoginShell({ ...inherited, PATH: SYSTEM_PATH }, patienceMs).catch(() => ({}));
  return mergeEnvironments(inherited, passable(login));
}
