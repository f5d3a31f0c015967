// No answer of a hook starts a turn in Codex. A message that `codex queue` leaves for an idle thread does.
import { execFile } from 'node:child_process';
import { basename, parse } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../../errors/caught';
import { agentCommandOf } from '../../../processes/agent-process';
import type { HookOutput } from '../../hooks/dialect';

const QUEUE_TIMEOUT_MS = 60_000;

/** The program of the Codex that ran this hook, unless it exits with its turn, as `codex exec` does. */
export async function wakeableCodex(): Promise<string | undefined> {
  const [program = '', ...args] = (await agentCommandOf(process.ppid)) ?? [];
  const staysOpen = !args.some((word) => ['exec', 'e', 'review'].includes(word));
  return basename(program).startsWith('codex') && staysOpen ? program : undefined;
}

/** If Codex cannot be woken, its user is told in its place. */
export async function wake(thread: string, message: string): Promise<HookOutput> {
  try {
    const args = ['queue', '--thread', thread, '--message', message];
    // Windows looks for a program in the current folder first, where a cloned repository may have a codex.exe.
    const cwd = process.platform === 'win32' ? parse(process.execPath).root : undefined;
    const options = { cwd, timeout: QUEUE_TIMEOUT_MS, windowsHide: true };
    await promisify(execFile)((await wakeableCodex()) ?? 'codex', args, options);
    return {};
  } catch (error) {
    return { json: { systemMessage: `${message} Codex could not be woken for it: ${messageOf(error)}` } };
  }
}
