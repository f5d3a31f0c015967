// Most hooks already know their host, and need none of this, so it is a bundle of its own.
import { existsSync } from 'node:fs';
import { runningHost } from '../../gateway/socket/host-cards';
import { workspacePaths } from '../../state/workspace-paths';
import { findWorkspace, type FoundWorkspace } from '../workspace-search';

export { startBackgroundHost } from '../connect/start-host';

/** `folders` are those of the workspace that the conversation began in, if it has begun. */
export async function findHookWorkspace(
  folders: readonly string[] | undefined,
  start: string,
): Promise<FoundWorkspace> {
  if (!folders?.every(existsSync)) return findWorkspace(undefined, start);
  const paths = workspacePaths(folders);
  return { paths, host: await runningHost(paths.home, paths.id) };
}
