import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { MOVED } from '../../agents/launcher';
import { removeFromAgents, switchInstallation } from '../../agents/uninstall';

/** To reinstall a release, an editor deletes its folder and then unpacks it again. */
const REINSTALL_MS = 10_000;

const REMOVED =
  'Callkeeper is no longer installed, so its setup of your agents was undone. Restart this agent to get its own servers back.';

/** How long the missing folder may yet come back. Its parent's last change is the latest that it can have gone. */
function reinstallTimeLeft(root: string): number {
  const changed = statSync(dirname(root), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.max(0, Math.min(REINSTALL_MS, changed + REINSTALL_MS - Date.now()));
}

/**
 * What the launcher does once `cli` is missing. Another installation takes over. If there is none, Callkeeper was
 * removed without its uninstall script, and the first agent to call gets every agent's setup undone.
 */
export async function runWithoutInstallation(home: string, cli: string, args: string[]): Promise<void> {
  const root = dirname(dirname(cli));
  const [command] = args;
  const settled = Date.now() + reinstallTimeLeft(root);
  let next = await switchInstallation(home);
  while (!next && command === 'connect' && !existsSync(root) && Date.now() < settled) {
    await delay(250);
    next = await switchInstallation(home);
  }
  if (next) {
    const program = join(next.dist, 'cli.js');
    process.argv = [process.execPath, program, ...args];
    return void createRequire(program)(program);
  }

  // A folder that is still there is damaged or being built.
  const isRemoved =
    (command === 'connect' || command === 'hook') && !existsSync(root) && Date.now() >= settled;
  const problems = isRemoved ? removeFromAgents(home) : [];
  // A hook must read its payload, say nothing and succeed.
  if (command === 'hook') return void process.stdin.resume();
  process.stderr.write(`${problems.join('\n') || (isRemoved ? REMOVED : MOVED)}\n`);
  process.exitCode = 127;
}
