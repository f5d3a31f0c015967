import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { usualSpelling } from '../fs/paths';
import { realPath } from '../fs/real-path';
import { pathsOfRealFolders, type WorkspacePaths } from '../state/workspace-paths';
import { findWorkspacePaths } from './workspace';

/** The limit of Linux, past which links are taken to form a loop. */
const MOST_LINKS = 40;

/** For the commands that only read history, which outlives its workspace: the named folder may be gone. */
export async function findHistoryPaths(workspace?: string): Promise<WorkspacePaths> {
  if (workspace === undefined || existsSync(workspace)) return findWorkspacePaths(workspace);
  const paths = pathsOfRealFolders([usualSpelling(formerRealPath(resolve(workspace)))]);
  if (existsSync(paths.state)) return paths;
  throw new Error(
    `The workspace ${workspace} is not a folder, and nothing was recorded for it. Check the path given to --workspace.`,
  );
}

/** What `realpath` gave while the folder existed, as far as the links that remain can tell. */
function formerRealPath(path: string, links = 0): string {
  if (existsSync(path)) return realPath(path);
  if (dirname(path) === path) return path;
  const parent = formerRealPath(dirname(path), links);
  const here = join(parent, basename(path));
  const isLink = links < MOST_LINKS && lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? formerRealPath(resolve(parent, readlinkSync(here)), links + 1) : here;
}
