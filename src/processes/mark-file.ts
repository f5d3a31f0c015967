// macOS hides the environment of its own programs, such as /bin/sh and /bin/sleep, and so their mark. There a
// process also inherits an open file that is named after the mark, which lsof shows for any program.
import type { StdioOptions } from 'node:child_process';
import { closeSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { orNothing } from '../errors/caught';

/** Scripts use 3 to 9 for their own files, and bash takes the first few from 10 on. */
const DESCRIPTOR = 47;
const PATIENCE_MS = 5000;

/** Calls `spawn` with the mark's file added to `stdio`. If none can be made, the variable has to do. */
export function withMarkFile<Child>(
  mark: string,
  stdio: Extract<StdioOptions, unknown[]>,
  spawn: (stdio: StdioOptions) => Child,
): Child {
  const file = join(tmpdir(), mark);
  const descriptor = orNothing(() => openSync(file, 'wx', 0o600));
  if (descriptor === undefined) return spawn(stdio);
  try {
    return spawn([...stdio, ...Array<'ignore'>(DESCRIPTOR - stdio.length).fill('ignore'), descriptor]);
  } finally {
    closeSync(descriptor);
    rmSync(file, { force: true });
  }
}

/** Returns a function that gives the name of a process's mark file. Those asked together share one lsof. */
export function markFileReader(lsof = '/usr/sbin/lsof'): (pid: number) => Promise<string> {
  let batch: { pids: number[]; names: Promise<Map<number, string>> } | undefined;
  return async (pid) => {
    if (!batch) {
      const pids: number[] = [];
      const names = Promise.resolve().then(() => {
        batch = undefined;
        return readMarkFiles(lsof, pids);
      });
      batch = { pids, names };
    }
    batch.pids.push(pid);
    return (await batch.names).get(pid) ?? '';
  };
}

async function readMarkFiles(lsof: string, pids: number[]): Promise<Map<number, string>> {
  // Every hook loads this file, and few get here.
  const { execFile } = await import('node:child_process');
  const args = ['-n', '-P', '-w', '-a', '-d', String(DESCRIPTOR), '-p', pids.join(), '-F', 'pn'];
  return new Promise((resolve) => {
    // It exits with 1 if any of them has no such file.
    execFile(lsof, args, { timeout: PATIENCE_MS }, (_error, listing) => {
      const found = [...listing.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)];
      resolve(new Map(found.map(([, pid, name = '']) => [Number(pid), name])));
    });
  });
}
