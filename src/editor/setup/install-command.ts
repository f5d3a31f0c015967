import { delimiter, dirname } from 'node:path';
import type * as vscode from 'vscode';
import { launcherPath } from '../../agents/launcher-path';
import { appendProfileLine, installPathCommand } from '../../agents/path-command';
import { confirmModal, inform, warn } from '../notices';

/** It comes last on the PATH, so a `callkeeper` that the user installed wins. */
export function addCommandToTerminals(context: vscode.ExtensionContext, home: string): void {
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `callkeeper` command';
  // A shell's profile may set the PATH anew, and shell integration runs after it.
  variables.append('PATH', delimiter + dirname(launcherPath(home)), {
    applyAtProcessCreation: true,
    applyAtShellIntegration: true,
  });
}

export async function installCommand(home: string): Promise<void> {
  const { folder, isOnPath, profile } = installPathCommand(home);
  const installed = `The callkeeper command is installed in ${folder}`;
  const byHand = `${installed}. Add that folder to your PATH to run it by name.`;
  if (isOnPath) return inform(`${installed}.`);
  if (process.platform === 'win32') return warn(byHand);
  if (profile) {
    const detail = `${installed}, which is not on your PATH. This line at the end of ${profile.file} adds it:\n\n${profile.line}`;
    if (!(await confirmModal('Add a line to your shell’s profile?', detail, 'Add Line'))) return warn(byHand);
    appendProfileLine(profile);
  }
  inform(`${installed}. Open a new terminal to use it.`);
}
