// Codex trusts a hook by a hash of its definition. A change to these commands makes every user trust it anew.
import { singleQuoted } from '../../text/single-quoted';

/** One hook to install. */
export interface Hook {
  readonly event: string;
  readonly timeoutSeconds: number;
  /** It runs in the background, and can start a turn of an idle agent. */
  readonly wakes?: boolean;
  readonly launcher: string;
  /** The launcher's arguments: `hook AGENT`, and the event if the payload does not name it. */
  readonly args: readonly string[];
}

/**
 * Some agents refuse every call if a hook's program is missing, and others complain if their payload is not
 * read. So without a launcher, this reads the payload and succeeds.
 */
export const SKIP_HOOK = 'cat >/dev/null 2>&1; exit 0';

export const shellQuoted = (text: string) => (/^[\w./-]+$/.test(text) ? text : singleQuoted(text));

/**
 * One simple command, so that it means the same in bash, zsh and fish, and takes a redirection. It reads the
 * launcher in, which spares a shell.
 */
export function posixCommand({ launcher, args }: Hook): string {
  const run = [launcher, ...args].map(shellQuoted).join(' ');
  if (process.platform === 'win32') return `[ ! -f ${shellQuoted(launcher)} ] || ${run}`;
  return `/bin/sh -c '[ -x "$0" ] && . "$0"; ${SKIP_HOOK}' ${run}`;
}

function powershellCommand({ launcher, args }: Hook): string {
  // PowerShell takes curly quotes for quotes too.
  const path = `'${launcher.replace(/['‘’‚‛]/g, '$&$&')}'`;
  return `if (Test-Path -LiteralPath ${path}) { & ${path} ${args.join(' ')}; exit $LASTEXITCODE }`;
}

/** Windows PowerShell reads a script file in the system's code page, so this one has only ASCII. */
export function powershellScript({ launcher, args }: Hook): string {
  const path = launcher.replace(/[^ -&(-~]/g, (char) => `' + [char]${char.charCodeAt(0)} + '`);
  const run = `& $launcher ${args.join(' ')}; exit $LASTEXITCODE`;
  return `$launcher = '${path}'\r\nif (Test-Path -LiteralPath $launcher) { ${run} }`;
}

/** For an agent that runs hooks in PowerShell on Windows. */
export function platformCommand(hook: Hook): string {
  return process.platform === 'win32' ? powershellCommand(hook) : posixCommand(hook);
}

/** Whether a command runs Callkeeper's hook, whichever release or person wrote it. */
export function runsOurHook(command: unknown): boolean {
  return typeof command === 'string' && /(^|[\s/\\'"])callkeeper(\.cmd)?['"]? hook \w/.test(command);
}
