import envPaths from 'env-paths';
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { sha256 } from '../text/sha256';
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
  return resolve(process.env.CALLKEEPER_HOME || envPaths('callkeeper', { suffix: '' }).data);
}

export function workspaceConfigFile(folder: string): string {
  return join(folder, '.vscode', 'callkeeper.json');
}

/** Reads inside a workspace need no approval, so the home folder and `/` are never one. */
export function canBeWorkspace(realFolder: string): boolean {
  // In a container, HOME may name a folder that does not exist.
  const home = existsSync(homedir()) ? realpathSync(homedir()) : homedir();
  return dirname(realFolder) !== realFolder && realFolder !== home;
}

export function workspacePaths(workspaceFolders: readonly string[], home = stateHome()): WorkspacePaths {
  return pathsOfRealFolders(
    workspaceFolders.map((folder) => realpathSync(folder)).filter(canBeWorkspace),
    home,
  );
}

/** The folders need not exist any more. */
export function pathsOfRealFolders(folders: readonly string[], home = stateHome()): WorkspacePaths {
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
