import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { realPath } from '../fs/real-path';
import { processTable } from './process-table';

const CALL = 'call.';
const HELPER = 'helper';

/** What a host started, that a process runs under: a call's shell command, or else a helper or a verifier. */
export interface ProcessOrigin {
  readonly callId?: string;
}

/** Named for the state folder, so that a Callkeeper that is being tested under another takes no notice. */
function variableOf(home: string): string {
  const digest = createHash('sha256').update(existsSync(home) ? realPath(home) : home);
  return `CALLKEEPER_CALLER_${digest.digest('hex').slice(0, 16).toUpperCase()}`;
}

/** What a host adds to the environment of each process that it starts. */
export function callerEnvironment(home: string, { callId }: ProcessOrigin = {}): Record<string, string> {
  return { [variableOf(home)]: callId === undefined ? HELPER : CALL + callId };
}

/** Undefined if no host of this state folder started this process or one of its ancestors. */
export async function findCaller(home: string): Promise<ProcessOrigin | undefined> {
  const variable = variableOf(home);
  const value = process.env[variable] || (await inAncestors(variable));
  if (!value) return undefined;
  return value.startsWith(CALL) ? { callId: value.slice(CALL.length) } : {};
}

/** For a process that was given a clean environment, as by `env -i` or `sudo`. */
async function inAncestors(variable: string): Promise<string | undefined> {
  // Windows does not show another process's environment.
  if (process.platform === 'win32') return undefined;
  const rows = new Map((await processTable()).map((row) => [row.pid, row]));
  for (let row = rows.get(process.ppid); row; row = rows.get(row.parent)) {
    rows.delete(row.pid);
    const value = new RegExp(`${variable}=([\\w.-]+)`).exec(await row.details())?.[1];
    if (value) return value;
  }
  return undefined;
}
