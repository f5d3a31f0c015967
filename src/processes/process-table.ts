import { promises, readdirSync, readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { orNothing } from '../errors/caught';
import { markFileReader } from './mark-file';
import { commandLineOf, listProcesses, startOf } from './windows/process-list';

/** One process for all time. A pid alone is not that, since pids are reused. */
export interface Identity {
  pid: number;
  /** Clock ticks since boot on Linux, epoch ms elsewhere. */
  started: number;
}

export interface ProcessRow extends Identity {
  parent: number;
  /** The session on Linux, the process group on macOS, and the pid itself on Windows. */
  session: number;
  /** The program's name or path. */
  program: string;
  /** Its command line and environment as one text, as far as the system shows them. */
  details(): Promise<string>;
  /** macOS only: it is a daemon that a command may have started, and nothing shows which. */
  isUntraceable?(): Promise<boolean>;
}

const LINUX = process.platform === 'linux';
const WINDOWS = process.platform === 'win32';
/** On macOS, a child's start is our clock's reading, and `ps` rounds to seconds. */
const START_TOLERANCE = LINUX || WINDOWS ? 0 : 2000;
const ROWS_PER_TURN = 64;
const CLOCK_TICK_MS = 10;

export function isSameProcess(a: Identity, b: Identity): boolean {
  return a.pid === b.pid && Math.abs(a.started - b.started) <= START_TOLERANCE;
}

export function startedSince(row: Identity, started: number): boolean {
  return row.started >= started - START_TOLERANCE;
}

/** For this process, or for a child before the event loop has had a chance to reap it. */
export function identify(pid: number): Identity {
  if (LINUX) return { pid, started: procRow(pid)?.started ?? 0 };
  const exact = WINDOWS && orNothing(() => startOf(pid));
  if (exact) return { pid, started: exact.started };
  return { pid, started: Math.round(Date.now() - (pid === process.pid ? process.uptime() * 1000 : 0)) };
}

/** The `started` of a process that starts at this time. */
export function startedAt(epochMs: number): number {
  if (!LINUX) return epochMs;
  return (uptime() * 1000 - (Date.now() - epochMs)) / CLOCK_TICK_MS;
}

/** Tells this boot's clock ticks from another's. */
export function bootId(): string {
  return LINUX ? readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8) : 'epoch';
}

/** False only where we can tell at once that the pid now names another process, or none. */
export function maySignal(identity: Identity): boolean {
  if (WINDOWS) return isRunning(identity);
  return !LINUX || procRow(identity.pid)?.started === identity.started;
}

/** On macOS, a later process with the same pid passes for it. */
export function isRunning({ pid, started }: Identity): boolean {
  const exact = WINDOWS && orNothing(() => startOf(pid));
  if (exact) return exact.running && exact.started === started;
  if (!LINUX) return orNothing(() => process.kill(pid, 0)) ?? false;
  const row = procRow(pid);
  return row?.started === started && !row.dead;
}

/** Stopped by a signal, as after Ctrl+Z. Only Linux tells at once, so elsewhere this is false. */
export function isSuspended({ pid, started }: Identity): boolean {
  const row = LINUX ? procRow(pid) : undefined;
  return row?.started === started && row.suspended;
}

export interface ProcessorUse {
  usedMs: number;
  /** It runs, or waits only for a processor. */
  isRunnable: boolean;
}

/** Only Linux tells at once. */
export function processorUse({ pid, started }: Identity): ProcessorUse | undefined {
  const row = LINUX ? procRow(pid) : undefined;
  return row?.started === started ? row.use : undefined;
}

/** Looks processes up by pid. Only Linux can do that without reading them all. */
export async function processRows(): Promise<(pid: number) => ProcessRow | undefined> {
  if (LINUX) return procRow;
  const rows = await processTable();
  return (pid) => rows.find((row) => row.pid === pid);
}

let nextTable: Promise<ProcessRow[]> | undefined;
let lastTable: Promise<unknown> = Promise.resolve();

/** Every live process, read after this call began. Callers that wait together share one reading. */
export function processTable(): Promise<ProcessRow[]> {
  if (nextTable) return nextTable;
  nextTable = lastTable.then(() => {
    nextTable = undefined;
    return LINUX ? procTable() : WINDOWS ? windowsTable() : psTable();
  });
  lastTable = Promise.allSettled([nextTable]).then(() => undefined);
  return nextTable;
}

/** See proc_pid_stat(5). The name may hold spaces and parentheses. */
function procRow(
  pid: number,
): (ProcessRow & { dead: boolean; suspended: boolean; use: ProcessorUse }) | undefined {
  const stat = orNothing(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (stat === undefined) return undefined;
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  const read = (file: string) => promises.readFile(`/proc/${pid}/${file}`, 'latin1').catch(() => '');
  let details: Promise<string> | undefined;
  return {
    pid,
    parent: Number(fields[1]),
    session: Number(fields[3]),
    started: Number(fields[19]),
    program: stat.slice(stat.indexOf('(') + 1, nameEnd),
    // A process whose first thread has ended shows as a zombie while its other threads run on.
    dead: (fields[0] === 'Z' || fields[0] === 'X') && Number(fields[17]) <= 1,
    suspended: fields[0] === 'T',
    use: { usedMs: (Number(fields[11]) + Number(fields[12])) * CLOCK_TICK_MS, isRunnable: fields[0] === 'R' },
    details: () =>
      (details ??= Promise.all([read('cmdline'), read('environ')]).then((all) => all.join('\0'))),
  };
}

async function procTable(): Promise<ProcessRow[]> {
  const rows: ProcessRow[] = [];
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  for (const [index, pid] of pids.entries()) {
    if (index % ROWS_PER_TURN === ROWS_PER_TURN - 1) await nextTurn();
    const row = procRow(pid);
    if (row && !row.dead) rows.push(row);
  }
  return rows;
}

async function output(command: string, args: string[]): Promise<string> {
  const env = { ...process.env, LC_ALL: 'C' };
  const options = { env, maxBuffer: 256 * 1024 * 1024, timeout: 10_000 };
  // Every hook loads this file, and few get here.
  const { execFile } = await import('node:child_process');
  return (await promisify(execFile)(command, args, options)).stdout;
}

const PS_LINE = /^ *(\d+) +(\d+) +(\d+) +(\S+) +[^Z\s]\S* +(\w{3} \w{3} +\d+ [\d:]{8} \d{4}) +(.*)$/gm;

/** Any environment that `ps` shows has one of these. */
const SHOWS_ENVIRONMENT = / (PATH|HOME|XPC_SERVICE_NAME)=/;

/** How a system program is named when a command starts it. launchd gives a full path, and mostly another one. */
const AS_FROM_A_COMMAND = /^(?!\/usr\/bin\/ssh-agent -l)(?:[^/(]|(?:\/usr)?\/bin\/)/;
/** A prompt's workers are forks of the user's shell. They also outlive one that only read the profile, as ours does. */
const USERS_SHELL = /^(?:-|(?:\S*\/)?(?:ba|z)sh (?:-l )?-l?i)/;

/** A process whose parent lives is known by that parent, so only an orphan's mark file is looked up. */
export function parsePs(listing: string, markFileOf = markFileReader()): ProcessRow[] {
  return [...listing.matchAll(PS_LINE)].map(([, pid, parent, group, tty, started = '', rest = '']) => {
    const isHiddenOrphan = parent === '1' && !SHOWS_ENVIRONMENT.test(rest);
    return {
      pid: Number(pid),
      parent: Number(parent),
      session: Number(group),
      started: Date.parse(started),
      program: /^(?:\/[^=]*?\.app\/Contents\/MacOS\/)?\S*/.exec(rest)?.[0] ?? '',
      details: async () => (isHiddenOrphan ? `${rest} ${await markFileOf(Number(pid))}` : rest),
      isUntraceable: async () =>
        isHiddenOrphan &&
        // A command has no terminal to pass on.
        tty === '??' &&
        AS_FROM_A_COMMAND.test(rest) &&
        !USERS_SHELL.test(rest) &&
        !(await markFileOf(Number(pid))).includes('CALLKEEPER_MARK_'),
    };
  });
}

async function psTable(): Promise<ProcessRow[]> {
  // -E appends each process's environment to its command.
  return parsePs(await output('/bin/ps', ['-axwwE', '-o', 'pid=,ppid=,pgid=,tty=,stat=,lstart=,command=']));
}

function windowsTable(): ProcessRow[] {
  return listProcesses().flatMap((row) => {
    const start = startOf(row.pid);
    // A console's window belongs to whichever programs use it, and goes with the last of them.
    if (!start?.running || /^conhost\.exe$/i.test(row.program)) return [];
    const details = () => Promise.resolve(commandLineOf(row.pid));
    return { ...row, started: start.started, session: row.pid, details };
  });
}
