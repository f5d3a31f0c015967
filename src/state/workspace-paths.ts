import envPaths from 'env-paths';
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { noteOwnFolders } from '../fs/shares';
import { ignoresCase, isSamePath, usualSpelling } from '../fs/paths';
import { realPath } from '../fs/real-path';
import { sha256 } from '../text/sha256';
import { formerSpellings, mergeState } from './former-spellings';
import { HOME_STORES } from './stores';

/** The paths of one workspace and its state. Nothing here is created until it is written to. */
export interface WorkspacePaths {
  /** The state folder, shared by all workspaces. */
  readonly home: string;
  /** The workspace's real folders, the main one first. Empty when there is none. */
  readonly folders: readonly string[];
  readonly id: string;
  /** This workspace's own folder under `home`. */
  readonly state: string;
  readonly userConfig: string;
}

export function stateHome(): string {
  return usualSpelling(resolve(process.env.CALLKEEPER_HOME || envPaths('callkeeper', { suffix: '' }).data));
}

export function workspaceConfigFile(folder: string): string {
  return join(folder, '.vscode', 'callkeeper.json');
}

/** Reads inside a workspace need no approval, so the home folder and `/` are never one. */
export function canBeWorkspace(realFolder: string): boolean {
  // In a container, HOME may name a folder that does not exist.
  const home = existsSync(homedir()) ? realPath(homedir()) : homedir();
  return dirname(realFolder) !== realFolder && !isSamePath(realFolder, home);
}

/** One folder is one workspace, however it is spelt. */
export function workspacePaths(workspaceFolders: readonly string[], home = stateHome()): WorkspacePaths {
  const usable = workspaceFolders.filter((folder) => canBeWorkspace(realPath(folder)));
  const asSpelt = ignoresCase() && usable[0] !== undefined ? realpathSync(usable[0]) : undefined;
  return pathsOfRealFolders(usable.map(realPath), home, asSpelt);
}

/** The folders need not exist any more. What is stored under another spelling of the main one is moved in. */
export function pathsOfRealFolders(
  folders: readonly string[],
  home = stateHome(),
  mainAsSpelt?: string,
): WorkspacePaths {
  noteOwnFolders([home, ...folders]);
  const paths = pathsNamedAfter(folders, home);
  for (const spelling of folders[0] === undefined ? [] : formerSpellings(folders[0], mainAsSpelt))
    mergeState(pathsNamedAfter([spelling], home).state, paths.state);
  return paths;
}

function pathsNamedAfter(folders: readonly string[], home: string): WorkspacePaths {
  const [main] = folders;
  const id = main === undefined ? 'no-folder' : sha256(main).slice(0, 16);
  return {
    home,
    folders,
    id,
    state: join(home, HOME_STORES.workspaces, id),
    userConfig: join(home, HOME_STORES.userConfig),
  };
}
