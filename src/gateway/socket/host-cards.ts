import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../../errors/caught';
import { isSuspended, type Identity } from '../../processes/process-table';
import { addressOf, checkFolder, dial, socketFolder } from '../../state/sockets';

/** The format of a card, and of the hello and welcome on the socket that it points to. */
export const WIRE_VERSION = 1;

export type HostKind = 'window' | 'serve' | 'background';

/** A listening host leaves one of these for each folder that it serves. A full disk can leave it blank. */
export interface HostCard {
  readonly version: number;
  /** Its whole workspace, the main folder first. */
  readonly folders: readonly string[];
  readonly kind?: HostKind;
  readonly process?: Identity;
}

export interface RunningHost extends HostCard {
  readonly name: string;
  readonly address: string;
}

export type HostAddress = Pick<RunningHost, 'address' | 'process'>;

/** Says why a host gives no answer, and what the user can do about it. */
export function describeSilence(host: Identity | undefined): string {
  const name = `Callkeeper's host${host ? ` (pid ${host.pid})` : ''}`;
  return host && isSuspended(host)
    ? `${name} is suspended. The user must resume it (fg in its terminal) or end it.`
    : `${name} does not answer. The user must reload its window or end it.`;
}

export function cardFile(folder: string, workspaceId: string, name: string): string {
  return join(folder, `${workspaceId}.${name}.json`);
}

/** The host that listens for a workspace, other than `except`. What dead hosts left is removed. */
export async function runningHost(
  home: string,
  workspaceId: string,
  except?: string,
): Promise<RunningHost | undefined> {
  const folder = socketFolder(home);
  if (!checkFolder(folder)) return undefined;
  for (const entry of readdirSync(folder)) {
    const [, id, name] = /^(.+)\.(\w+)\.json$/.exec(entry) ?? [];
    if (id !== workspaceId || name === undefined || name === except) continue;
    const address = addressOf(folder, name);
    if (await isListening(address)) {
      // The host may have just withdrawn it.
      const card = orNothing(() => readCard(join(folder, entry)));
      if (card) return { ...card, name, address };
    } else {
      // A name is used once, so a socket that has refused a connection is dead for good.
      for (const file of [entry, `${name}.sock`]) rmSync(join(folder, file), { force: true });
    }
  }
  return undefined;
}

async function isListening(address: string): Promise<boolean> {
  try {
    (await dial(address)).destroy();
    return true;
  } catch (error) {
    // Any other failure, such as a full backlog, may come from a host that is alive.
    return !['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

function readCard(file: string): HostCard {
  const text = readFileSync(file, 'utf8');
  return text ? (JSON.parse(text) as HostCard) : { version: WIRE_VERSION, folders: [] };
}
