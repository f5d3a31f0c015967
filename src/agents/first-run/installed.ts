import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { findOnWindowsPath } from '../../fs/windows-program';
import { AGENT_IDS, AGENTS, existingFiles, type AgentId } from '../known';

function isOnPath(program: string): boolean {
  const { PATH = '' } = process.env;
  if (process.platform === 'win32') return findOnWindowsPath(program, PATH, ['.exe', '.cmd']) !== undefined;
  return PATH.split(delimiter).some((folder) => isAbsolute(folder) && existsSync(join(folder, program)));
}

/** A file in the workspace does not count, since it may be a teammate's. Nothing is run to find out. */
export function isInstalled(agent: AgentId): boolean {
  const known = AGENTS[agent];
  if (existingFiles(agent, []).length > 0) return true;
  return (
    (!!known.homeFolder && existsSync(known.homeFolder())) || (!!known.program && isOnPath(known.program))
  );
}

/** VS Code's chat is always among them. */
export function installedAgents(): AgentId[] {
  return AGENT_IDS.filter((agent) => agent === 'vscode' || isInstalled(agent));
}
