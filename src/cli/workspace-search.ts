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
}

/**
 * The named folder, else the nearest one with a window, `serve` or a config. Failing that, it is one that
 * does not depend on which hosts are alive, since a retry must find the records of its first attempt.
 */
export async function findWorkspace(named?: string, current = process.cwd()): Promise<FoundWorkspace> {
  if (named !== undefined) {
    if (statSync(named, { throwIfNoEntry: false })?.isDirectory()) return inspect(named);
    throw new Error(`The workspace ${named} is not a folder. Check the path given to --workspace.`);
  }
  if (!existsSync(current))
    throw new Error(`The folder ${current} no longer exists. Restart in one that does.`);
  const unmarked: FoundWorkspace[] = [];
  for (let folder = realpathSync(current); canBeWorkspace(folder); folder = dirname(folder)) {
    const found = await inspect(folder);
    if ((found.host && found.host.kind !== 'background') || existsSync(workspaceConfigFile(folder)))
      return found;
    if (existsSync(join(folder, '.git'))) return [found, ...unmarked].find(isInUse) ?? found;
    unmarked.push(found);
  }
  return unmarked.find(isInUse) ?? inspect(current);
}

const isInUse = ({ paths, host }: FoundWorkspace) => host !== undefined || existsSync(paths.state);

async function inspect(folder: string): Promise<FoundWorkspace> {
  const paths = workspacePaths([folder]);
  const host = await runningHost(paths.home, paths.id);
  // One folder of a multi-root window shares the window's config and records.
  if (!host) return { paths };
  return { paths: host.folders.length > 0 ? workspacePaths(host.folders.filter(existsSync)) : paths, host };
}
