// Removes the expired data of one workspace. A file's age is the time since it was last written. The journal,
// grants and unresolved calls are never removed here.
import { existsSync } from 'node:fs';
import { lstat, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { orNothing } from '../errors/caught';
import { pathsIn } from '../fs/listing';
import { CLOSED, logFolder } from '../processes/log/segments';
import { bootId, isRunning } from '../processes/process-table';
import { CommandStore, type StoredCommand } from '../processes/warden/command-store';
import { WORKSPACE_STORES as STORES } from '../state/stores';
import { DAY_MS } from '../time/units';
import type { AgeLimits } from './limits';

/** A running host may have their entries in use, however old those are. */
const HOST_STORES = [
  STORES.jobResults,
  STORES.undeliveredResults,
  STORES.jobStates,
  STORES.commands,
  STORES.claims,
  STORES.seenLines,
  STORES.workdirs,
  STORES.undoNotices,
  STORES.testRuns,
];

export interface Expired {
  undoCopies: string[];
  logs: string[];
  hostFiles: string[];
}

/** The paths of what is past its age, whether or not it is in use. */
export async function findExpired(state: string, { logDays, undoDays }: AgeLimits): Promise<Expired> {
  const olderThan = async (days: number, store: string, writtenAt = modifiedAt) => {
    const old: string[] = [];
    // One at a time, so that this never crowds out the file operations of a call.
    for (const path of await pathsIn(join(state, store)))
      if ((await writtenAt(path)) < Date.now() - days * DAY_MS) old.push(path);
    return old;
  };
  const hostFiles: string[] = [];
  for (const store of HOST_STORES) hostFiles.push(...(await olderThan(logDays, store)));
  return {
    undoCopies: await olderThan(undoDays, STORES.undoCopies),
    logs: await olderThan(logDays, STORES.logs, logWrittenAt),
    hostFiles,
  };
}

export async function removeExpired(
  { home, state }: { home: string; state: string },
  { undoCopies, logs, hostFiles }: Expired,
  hasHost: boolean,
): Promise<void> {
  const commands = new CommandStore(join(state, STORES.commands), home);
  // No host can adopt a command whose entry is damaged.
  const open = commands.ids().map((id) => ({ id, command: orNothing(() => commands.get(id)) }));
  const inUse = open.filter(({ command }) => hasHost || (command && isStillRunning(command)));
  const logsInUse = new Set(inUse.map(({ id }) => logFolder(join(state, STORES.logs), id)));
  const idsInUse = new Set(inUse.map(({ id }) => id));
  // A later host can still record how such a command ended, unless its folder is gone.
  const awaited = new Set(
    open.flatMap(({ id, command }) => (command && existsSync(command.folder) ? id : [])),
  );
  const isNeeded = (file: string) =>
    idsInUse.has(callIdOf(file)) ||
    (basename(dirname(file)) === STORES.commands && awaited.has(callIdOf(file)));

  const removable = [
    ...undoCopies,
    // What a finished command left running still writes to its log, which stays unclosed until then.
    ...logs.filter((log) => !logsInUse.has(log) && (!hasHost || existsSync(join(log, CLOSED)))),
    ...(hasHost ? [] : hostFiles.filter((file) => !isNeeded(file))),
  ];
  for (const path of removable) await rm(path, { recursive: true, force: true });
  // An entry that 0.1.0 wrote is not sealed, and this one may stay for good.
  for (const { id, command } of open)
    if (command?.ending && !idsInUse.has(id) && awaited.has(id)) commands.set(id, command);
}

const callIdOf = (file: string) => basename(file).replace(/(?:\.json|@.*)$/, '');

/** A warden lives for as long as anything of its commands does. 0.1.0 noted only the command's own process. */
function isStillRunning({ wardenProcess, root, boot }: StoredCommand): boolean {
  return boot === bootId() && [wardenProcess, root].some((process) => process && isRunning(process));
}

/** Infinity for a file that is missing, so that it never counts as expired. */
async function modifiedAt(path: string): Promise<number> {
  return (await lstat(path).catch(() => undefined))?.mtimeMs ?? Infinity;
}

export async function logWrittenAt(log: string): Promise<number> {
  const closedAt = await modifiedAt(join(log, CLOSED));
  if (closedAt !== Infinity) return closedAt;
  const files = await pathsIn(log);
  return Math.max(...(await Promise.all((files.length > 0 ? files : [log]).map(modifiedAt))));
}
