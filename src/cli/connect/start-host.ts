import { spawn, type SpawnOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { launcherPath } from '../../agents/launcher-path';
import { within } from '../../async/waiting';
import type { WorkspacePaths } from '../../state/workspace-paths';

export const BACKGROUND_COMMAND = 'background-host';
/** What a background host prints, last, once it or a rival listens. */
export const HOST_IS_UP = 'A host is listening.';

const LONGEST_START_MS = 30_000;
const MOVED = 'its files were moved or removed. Open the workspace in VS Code, or restart this agent.';

/** An update may have removed this installation. The launcher points to the current one. */
function ownCommand(home: string): [string, ...string[]] {
  const cli = join(__dirname, 'cli.js');
  if (existsSync(cli) && existsSync(process.execPath)) return [process.execPath, cli];
  if (existsSync(launcherPath(home))) return [launcherPath(home)];
  throw new Error(MOVED);
}

/** Stands in for the shell's `&`. */
const START_AND_EXIT = `const [program, ...args] = process.argv.slice(1);
require('node:child_process').spawn(program, args, { detached: true, windowsHide: true, stdio: 'inherit' }).unref();`;

async function spawnOnWindows(command: string, args: string[], options: SpawnOptions) {
  if (command === process.execPath) return spawn(command, ['-e', START_AND_EXIT, command, ...args], options);
  return (await import('cross-spawn')).default(command, args, options);
}

/** Starts the host that agents share while no editor is open. Resolves once some host listens. */
export async function startBackgroundHost(paths: WorkspacePaths): Promise<void> {
  const [command, ...first] = ownCommand(paths.home);
  const args = [...first, BACKGROUND_COMMAND, ...paths.folders];
  const { CALLKEEPER_TOKEN, ...env } = process.env;
  const options: SpawnOptions = {
    cwd: parse(paths.home).root,
    env: { ...env, CALLKEEPER_HOME: paths.home, ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
    windowsHide: true,
  };
  // The shell exits at once, so an agent that ends the whole tree of its server does not reach the host.
  const child =
    process.platform === 'win32'
      ? await spawnOnWindows(command, args, options)
      : spawn('/bin/sh', ['-c', '"$@" &', 'sh', command, ...args], options);

  let printed = '';
  const started = new Promise<true>((listening, fail) => {
    child.on('error', fail).unref();
    child.stderr
      ?.setEncoding('utf8')
      .on('data', (text: string) => (printed += text).includes(HOST_IS_UP) && listening(true))
      .on('close', () => fail(new Error(printed.replace(/^callkeeper: /, '').trim() || 'its host ended.')));
  });
  const isUp = await within(LONGEST_START_MS, started).finally(() => child.stderr?.destroy());
  if (!isUp) throw new Error('its host took too long to start. Try again.');
}
