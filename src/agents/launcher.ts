import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { SKIP_HOOK } from './setup/hook-command';
import { HOME_STORES } from '../state/stores';
import type { Runtime } from '../processes/runtime';

type LauncherTarget = Runtime & { home: string };

const START_SCRIPT = 'start.cjs';

export function launcherPath(home: string): string {
  return join(home, HOME_STORES.launcher, process.platform === 'win32' ? 'callkeeper.cmd' : 'callkeeper');
}

/** Points the launcher at this installation. Agents hold only its path, which no update changes. */
export async function installLauncher(target: LauncherTarget): Promise<string> {
  const file = launcherPath(target.home);
  if (process.platform === 'win32') await writeScript(join(dirname(file), START_SCRIPT), startScript(target));
  await writeScript(file, process.platform === 'win32' ? batchScript(target) : shellScript(target));
  return file;
}

async function writeScript(file: string, script: string): Promise<void> {
  if ((await readFile(file, 'utf8').catch(() => '')) === script) return;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, script, { mode: 0o700, fsync: false });
}

const MOVED =
  'Callkeeper was moved or removed. Open VS Code with the extension once to repair this launcher.';

function shellScript({ home, node, dist }: LauncherTarget): string {
  const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  return `#!/bin/sh
node=${quote(node)}
cli=${quote(join(dist, 'cli.js'))}
[ -n "$CALLKEEPER_HOME" ] || export CALLKEEPER_HOME=${quote(home)}
[ -x "$node" ] || node=$(command -v node)
if [ -z "$node" ] || [ ! -f "$cli" ]; then
  [ "$1" != hook ] || { ${SKIP_HOOK}; }
  echo ${quote(MOVED)} >&2
  exit 127
fi
ELECTRON_RUN_AS_NODE=1 exec "$node" "$cli" "$@"
`;
}

/** cmd reads a batch file in the console's code page, so the paths, which may have accents, are in here. */
function startScript({ home, dist }: LauncherTarget): string {
  return `const cli = (process.argv[1] = ${JSON.stringify(join(dist, 'cli.js'))});
process.env.CALLKEEPER_HOME ||= ${JSON.stringify(home)};
if (require('node:fs').existsSync(cli)) require(cli);
else if (process.argv[2] === 'hook') process.stdin.resume();
else {
  console.error(${JSON.stringify(MOVED)});
  process.exitCode = 127;
}
`;
}

function batchScript({ home, node }: LauncherTarget): string {
  const literal = (text: string) => text.replaceAll('%', '%%');
  const isAscii = (text: string) => /^[ -~]*$/.test(text);
  // An accent is usually in the user's name, which the way from here to their own VS Code does not pass.
  const way = relative(dirname(launcherPath(home)), node);
  const program = !isAscii(node) && isAscii(way) ? `%~dp0${literal(way)}` : literal(node);
  return [
    '@echo off',
    'setlocal',
    ...(isAscii(program) ? [] : ['chcp 65001 >nul <nul']),
    `if "%~1"=="hook" if not exist "${program}" exit /b 0`,
    'set ELECTRON_RUN_AS_NODE=1',
    `"${program}" "%~dp0${START_SCRIPT}" %*`,
    '',
  ].join('\r\n');
}
