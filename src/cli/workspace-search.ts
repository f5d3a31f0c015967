import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  canBeWorkspace,
  workspacePaths,
  workspaceConfigFile,
  type WorkspacePaths,
} from '../state/workspace-paths';
import { runningHost, type RunningHost } from '../gateway/socket/host-cards';

export interface FoundWorkspace {
  readonly paths: WorkspacePaths;
  readonly host?: RunningHost;
  /** Nothing marks it as a workspace, so a window that opens on a folder above it takes its agents over. */
  readonly isGuess?: boolean;
}

/** The named folder, else the nearest one with a running host or a config, else the current one. */
export async function findWorkspace(named?: string, current = process.cwd()): Promise<FoundWorkspace> {
  if (named !== undefined) {
    if (statSync(named, { throwIfNoEntry: false })?.isDirectory()) return inspect(named);
    throw new Error(`The workspace ${named} is not a folder. Check the path given to --workspace.`);
  }
  for (let folder = realpathSync(current); canBeWorkspace(folder); folder = dirname(folder)) {
    const found = await inspect(folder);
    if (found.host || existsSync(workspaceConfigFile(folder))) return found;
    if (existsSync(join(folder, '.git'))) break;
  }
  return { ...(await inspect(current)), isGuess: !existsSync(join(current, '.git')) };
}

async function inspect(folder: string): Promise<FoundWorkspace> {
  const paths = workspacePaths([folder]);
  const host = await runningHost(paths.home, paths.id);
  // One folder of a multi-root window shares the window's config and records.
  if (!host) return { paths };
  return { paths: host.folders.length > 0 ? workspacePaths(host.folders.filter(existsSync)) : paths, host };
}
