import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { singleQuoted } from '../text/single-quoted';
import { SKIP_HOOK } from './setup/hook-command';
import { orMissing } from '../fs/missing';
import { rememberInstallation } from './installations';
import { launcherPath } from './launcher-path';
import type { Runtime } from '../processes/runtime';

type LauncherTarget = Runtime & { home: string };

const START_SCRIPT = 'start.cjs';
/** A copy of dist/uninstall.js, which outlasts the installation. */
const UNINSTALL_SCRIPT = 'uninstall.cjs';

/** Points the launcher at this installation. Agents hold only its path, which no update changes. */
export async function installLauncher(target: LauncherTarget): Promise<string> {
  const file = launcherPath(target.home);
  const beside = (name: string) => join(dirname(file), name);
  rememberInstallation(target.home, target);
  const uninstall = await orMissing(readFile(join(target.dist, 'uninstall.js'), 'utf8'));
  if (uninstall) await writeScript(uninstallScript(target.home), uninstall, 0o600);
  // On Windows, this one is for Git Bash.
  await writeScript(beside('callkeeper'), shellScript(target));
  if (process.platform === 'win32') {
    await writeScript(beside(START_SCRIPT), startScript(target));
    await writeScript(file, batchScript(target));
  }
  return file;
}

const uninstallScript = (home: string) => join(dirname(launcherPath(home)), UNINSTALL_SCRIPT);

async function writeScript(file: string, script: string, mode = 0o700): Promise<void> {
  if ((await readFile(file, 'utf8').catch(() => '')) === script) return;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, script, { mode, fsync: false });
}

export const MOVED =
  'Callkeeper was moved or removed. Open VS Code with the extension once to repair this launcher.';

function shellScript({ home, node, dist }: LauncherTarget): string {
  return `#!/bin/sh
node=${singleQuoted(node)}
cli=${singleQuoted(join(dist, 'cli.js'))}
[ -n "$CALLKEEPER_HOME" ] || export CALLKEEPER_HOME=${singleQuoted(home)}
[ -x "$node" ] || node=$(command -v node)
if [ -z "$node" ] || [ ! -f "$cli" ]; then
  uninstall=${singleQuoted(uninstallScript(home))}
  [ -z "$node" ] || [ ! -f "$uninstall" ] || ELECTRON_RUN_AS_NODE=1 exec "$node" "$uninstall" --missing "$cli" "$@"
  [ "$1" != hook ] || { ${SKIP_HOOK}; }
  echo ${singleQuoted(MOVED)} >&2
  exit 127
fi
ELECTRON_RUN_AS_NODE=1 exec "$node" "$cli" "$@"
`;
}

/** cmd reads a batch file in the console's code page, so the paths, which may have accents, are in here. */
function startScript({ home, dist }: LauncherTarget): string {
  return `const cli = (process.argv[1] = ${JSON.stringify(join(dist, 'cli.js'))});
process.env.CALLKEEPER_HOME ||= ${JSON.stringify(home)};
const { existsSync } = require('node:fs');
const uninstall = ${JSON.stringify(uninstallScript(home))};
if (existsSync(cli)) require(cli);
else if (existsSync(uninstall)) {
  process.argv.splice(2, 0, '--missing', cli);
  require(uninstall);
} else if (process.argv[2] === 'hook') process.stdin.resume();
else {
  console.error(${JSON.stringify(MOVED)});
  process.exitCode = 127;
}
`;
}

export function batchScript({ home, node }: LauncherTarget): string {
  const literal = (text: string) => text.replaceAll('%', '%%');
  const isAscii = (text: string) => /^[ -~]*$/.test(text);
  // An accent is usually in the user's name, which the way from here to their own VS Code does not pass.
  const way = relative(dirname(launcherPath(home)), node);
  const program = !isAscii(node) && isAscii(way) ? `%~dp0${literal(way)}` : literal(node);
  return [
    '@echo off',
    'setlocal',
    'goto find',
    // When the program ends, cmd reads on at the same offset, in a file that another editor may have rewritten.
    // So all that differs between installations comes after these lines.
    ':run',
    'set ELECTRON_RUN_AS_NODE=1',
    `"%CALLKEEPER_NODE%" "%~dp0${START_SCRIPT}" %*`,
    'exit /b %errorlevel%',
    ':find',
    ...(isAscii(program) ? [] : ['chcp 65001 >nul <nul']),
    `set "CALLKEEPER_NODE=${program}"`,
    'if exist "%CALLKEEPER_NODE%" goto run',
    // By its bare name, cmd would take a node.exe in the working folder first.
    'for %%i in (node.exe) do set "CALLKEEPER_NODE=%%~$PATH:i"',
    'if defined CALLKEEPER_NODE goto run',
    'if "%~1"=="hook" exit /b 0',
    `echo ${MOVED} 1>&2`,
    'exit /b 127',
    '',
  ].join('\r\n');
}
