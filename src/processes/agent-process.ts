import { readlink } from 'node:fs/promises';
import { basename } from 'node:path';
import { commandLineOf } from './command-line';
import { processRows, processTable, startedAt, type Identity } from './process-table';

/** What agents start a hook or a server through. */
const WRAPPER = /^-?((ba|da|z|k|a|fi)?sh|env|timeout|nice|nohup|cmd|pwsh|powershell)(\.exe)?$/i;
const MOST_WRAPPERS = 8;

export async function hasArgument(agent: Identity | undefined, argument: string): Promise<boolean> {
  const rowOf = await processRows().catch(() => undefined);
  const details = agent && (await rowOf?.(agent.pid)?.details());
  return details?.includes(argument) ?? false;
}

/** Whether a program that the agent started after this time still runs. */
export async function runsProgramSince(agent: Identity, fromMs: number, toMs: number): Promise<boolean> {
  const [from, to] = [startedAt(fromMs), startedAt(toMs)];
  const rows = await processTable().catch(() => []);
  return rows.some(({ parent, started }) => parent === agent.pid && started > from && started < to);
}

/** The agent that a hook or a `connect` belongs to: its parent, or the first ancestor that is no shell. */
export async function agentProcessOf(parent: number): Promise<Identity | undefined> {
  const rowOf = await processRows().catch(() => undefined);
  let row = rowOf?.(parent);
  for (let hops = 0; row && hops < MOST_WRAPPERS && WRAPPER.test(basename(row.program)); hops++) {
    const above = row.parent > 1 ? rowOf?.(row.parent) : undefined;
    if (!above) break;
    row = above;
  }
  return row && { pid: row.pid, started: row.started };
}

/** That agent's program and arguments. Off Linux, the program is named as it was started. */
export async function agentCommandOf(parent: number): Promise<string[] | undefined> {
  const agent = await agentProcessOf(parent);
  if (!agent) return undefined;
  const words = commandLineOf(agent.pid);
  if (process.platform !== 'linux') return words;
  const program = await readlink(`/proc/${agent.pid}/exe`).catch(() => undefined);
  // An update may have replaced the file since it was started.
  return program === undefined ? undefined : [program.replace(/ \(deleted\)$/, ''), ...words.slice(1)];
}
