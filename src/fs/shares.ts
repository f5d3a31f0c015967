// To look at `\\server\share`, Windows connects to that server and offers it the user's credentials. So a path
// from an agent is judged by its spelling alone, unless it lies on a share that the user already works on.
import { homedir } from 'node:os';
import { pathKey, usualSpelling, type Platform } from './paths';

const ownShares = new Set<string | undefined>();

function shareOf(path: string, platform: Platform): string | undefined {
  const share = platform === 'win32' && /^\\\\[^\\]*(\\[^\\]*)?/.exec(usualSpelling(path, platform));
  return share ? pathKey(share[0], platform) : undefined;
}

/** Notes folders that the user chose, such as a workspace's. */
export function noteOwnFolders(folders: readonly string[], platform: Platform = process.platform): void {
  for (const folder of folders) ownShares.add(shareOf(folder, platform));
}

export function isOnForeignShare(path: string, platform: Platform = process.platform): boolean {
  const share = shareOf(path, platform);
  return share !== undefined && !ownShares.has(share) && share !== shareOf(homedir(), platform);
}
