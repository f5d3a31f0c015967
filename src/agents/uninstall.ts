import { messageOf } from '../errors/caught';
import { isSamePath } from '../fs/paths';
import { realPath } from '../fs/real-path';
import type { Runtime } from '../processes/runtime';
import { usableInstallations } from './installations';
import { installLauncher } from './launcher';
import { removePathCommand } from './path-command';
import { agentsSetUp, undoSetup } from './setup/undo';

/** Points the launcher at an installation other than the one in `leaving`, if there is one. */
export async function switchInstallation(home: string, leaving?: string): Promise<Runtime | undefined> {
  const next = usableInstallations(home).find(
    ({ dist }) => leaving === undefined || !isSamePath(realPath(dist), realPath(leaving)),
  );
  if (next) await installLauncher({ home, ...next });
  return next;
}

/**
 * Undoes every agent's setup, and removes the command from the PATH. Config, secrets and history stay. Returns
 * what went wrong: one agent's broken file does not hold up the others, and the launcher tries it again.
 */
export function removeFromAgents(home: string): string[] {
  const problems = agentsSetUp({ home }).flatMap((agent) => {
    try {
      undoSetup(agent, { home });
      return [];
    } catch (error) {
      return `The setup of ${agent} could not be undone. ${messageOf(error)}`;
    }
  });
  removePathCommand(home);
  return problems;
}
