import { lstatSync, mkdirSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { sha256 } from '../text/sha256';
import { HOME_STORES } from './stores';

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
  return `/tmp/callkeeper-${process.getuid?.()}-${sha256(home).slice(0, 16)}`;
}

export function createSocketFolder(home: string): string {
  const folder = socketFolder(home);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  checkFolder(folder);
  return folder;
}

/** False if it does not exist. Throws if another user could listen or connect in it. */
export function checkFolder(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats || !process.getuid) return stats !== undefined;
  if (stats.isDirectory() && stats.uid === process.getuid() && (stats.mode & 0o077) === 0) return true;
  throw new Error(`${folder} must be a folder that only you can open. Delete it, and it will be made again.`);
}

export function addressOf(folder: string, name: string): string {
  return process.platform === 'win32' ? `\\\\.\\pipe\\callkeeper-${name}` : join(folder, `${name}.sock`);
}

export function dial(address: string): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect(address, () => resolve(socket)).on('error', reject);
  });
}
