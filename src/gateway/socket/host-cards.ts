import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { HOME_STORES } from '../../state/stores';

/** The format of a card, and of the hello and welcome on the socket that it points to. */
export const WIRE_VERSION = 1;

/** A listening host leaves one of these for each folder that it serves. */
export interface HostCard {
  readonly version: number;
  /** Its whole workspace, the main folder first. Empty too if a full disk left the card blank. */
  readonly folders: readonly string[];
}

export interface RunningHost extends HostCard {
  readonly name: string;
  readonly address: string;
}

export const NAME_BYTES = 6;
// sun_path holds 104 bytes on macOS and 108 on Linux, and a longer path is cut without an error.
const LONGEST_ADDRESS = 103;

/**
 * The owner-only folder of sockets and cards. It depends on nothing but the state folder, because
 * agents launch `connect` without TMPDIR or XDG_RUNTIME_DIR.
 */
export function socketFolder(home: string): string {
  const usual = join(home, HOME_STORES.sockets);
  if (Buffer.byteLength(addressOf(usual, '00'.repeat(NAME_BYTES))) <= LONGEST_ADDRESS) return usual;
  const digest = createHash('sha256').update(home).digest('hex').slice(0, 16);
  return `/tmp/callkeeper-${process.getuid?.()}-${digest}`;
}

export function createSocketFolder(home: string): string {
  const folder = socketFolder(home);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  checkFolder(folder);
  return folder;
}

/** False if it does not exist. Throws if another user could listen or connect in it. */
function checkFolder(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats || !process.getuid) return stats !== undefined;
  if (stats.isDirectory() && stats.uid === process.getuid() && (stats.mode & 0o077) === 0) return true;
  throw new Error(`${folder} must be a folder that only you can open. Delete it, and it will be made again.`);
}

export function addressOf(folder: string, name: string): string {
  return process.platform === 'win32' ? `\\\\.\\pipe\\callkeeper-${name}` : join(folder, `${name}.sock`);
}

export function cardFile(folder: string, workspaceId: string, name: string): string {
  return join(folder, `${workspaceId}.${name}.json`);
}

export function dial(address: string): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect(address, () => resolve(socket)).on('error', reject);
  });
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
      const card = readCard(join(folder, entry));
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

function readCard(file: string): HostCard | undefined {
  try {
    const text = readFileSync(file, 'utf8');
    return text ? (JSON.parse(text) as HostCard) : { version: WIRE_VERSION, folders: [] };
  } catch {
    return undefined; // The host has just withdrawn it.
  }
}
