import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { usualSpelling } from '../fs/paths';
import { resolveLinks } from '../fs/real-path';
import { pathsOfRealFolders, type WorkspacePaths } from '../state/workspace-paths';
import { findWorkspacePaths } from './workspace';

/** For the commands that only read history, which outlives its workspace: the named folder may be gone. */
export async function findHistoryPaths(workspace?: string): Promise<WorkspacePaths> {
  if (workspace === undefined || existsSync(workspace)) return findWorkspacePaths(workspace);
  const named = resolve(workspace);
  const paths = pathsOfRealFolders([usualSpelling(await resolveLinks(named).catch(() => named))]);
  if (existsSync(paths.state)) return paths;
  throw new Error(
    `The workspace ${workspace} is not a folder, and nothing was recorded for it. Check the path given to --workspace.`,
  );
}
