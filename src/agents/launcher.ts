import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { SKIP_HOOK } from './setup/hook-command';
import { HOME_STORES } from '../state/stores';
import type { Runtime } from '../processes/runtime';

type LauncherTarget = Runtime & { home: string };

export function launcherPath(home: string): string {
  return join(home, HOME_STORES.launcher, process.platform === 'win32' ? 'callkeeper.cmd' : 'callkeeper');
}

/** Points the launcher at this installation. Agents hold only its path, which no update changes. */
export async function installLauncher(target: LauncherTarget): Promise<string> {
  const file = launcherPath(target.home);
  const script = process.platform === 'win32' ? batchScript(target) : shellScript(target);
  if ((await readFile(file, 'utf8').catch(() => '')) !== script) {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFileAtomic(file, script, { mode: 0o700, fsync: false });
  }
  return file;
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

function batchScript({ home, node, dist }: LauncherTarget): string {
  const literal = (text: string) => text.replaceAll('%', '%%');
  const cli = literal(join(dist, 'cli.js'));
  return [
    '@echo off',
    'setlocal',
    // cmd reads a script in the console's code page, and the paths may have accents.
    'chcp 65001 >nul <nul',
    `if not defined CALLKEEPER_HOME set "CALLKEEPER_HOME=${literal(home)}"`,
    ...[cli, literal(node)].map((file) => `if "%~1"=="hook" if not exist "${file}" exit /b 0`),
    `if not exist "${cli}" (echo ${MOVED} 1>&2 & exit /b 127)`,
    'set ELECTRON_RUN_AS_NODE=1',
    `"${literal(node)}" "${cli}" %*`,
    '',
  ].join('\r\n');
}
