import { setTimeout as sleep } from 'node:timers/promises';
import { orNothing } from '../errors/caught';
import { membersOf, narrowedTo, possibleMembersOf, type ProcessTree } from './process-tree';
import { isRunning, maySignal, processTable, type Identity } from './process-table';

const FIRST_WAIT_MS = 5;
const LONGEST_WAIT_MS = 200;
/** A process stuck in the kernel, or another user's, outlasts SIGKILL. */
const GIVE_UP_MS = 2000;

/** The tree as it now stands. */
export async function survey(tree: ProcessTree): Promise<ProcessTree & { known: Identity[] }> {
  return narrowedTo(tree, await membersOf(tree, await processTable()));
}

/** It may have just ended, or have changed user and no longer be ours to signal. */
function send(target: Identity, signal: NodeJS.Signals): void {
  if (maySignal(target)) orNothing(() => process.kill(target.pid, signal));
}

/**
 * Terminates every member, and kills those that outlast the grace. Members are signalled one by one and
 * never as a group, which may hold a program opened for the user. Returns whether all have surely ended.
 */
export async function sweep(
  tree: ProcessTree,
  graceMs: number,
  onKill?: (pid: number) => void,
): Promise<boolean> {
  let present = await survey(tree);
  // What appears later may be the clean-up that the signal set off, so that gets the grace undisturbed.
  for (const member of present.known) send(member, 'SIGTERM');
  const killAt = performance.now() + graceMs;
  const terminated = new Set(present.known.map(({ pid }) => pid));

  for (let wait = FIRST_WAIT_MS; present.known.length > 0; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
    await sleep(wait);
    present = await survey(present);
    const overdue = performance.now() - killAt;
    const nobodyWaits = !present.known.some(({ pid }) => terminated.has(pid));
    for (const member of present.known) {
      if (overdue >= 0) {
        onKill?.(member.pid);
        send(member, 'SIGKILL');
      } else if (nobodyWaits) {
        terminated.add(member.pid);
        send(member, 'SIGTERM');
      }
    }
    if (overdue > GIVE_UP_MS) break;
  }
  if (present.known.length > 0) return false;
  // Another user's process, such as a service of the system's, does not count as running.
  return (
    process.platform !== 'darwin' || !(await possibleMembersOf(tree, await processTable())).some(isRunning)
  );
}
