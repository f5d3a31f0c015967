import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { AgentProfile, AgentProfiles } from '../../agents/profiles';
import { defaultChoices } from '../../agents/setup/plan';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { VERSION } from '../../state/version';
import type { Runtime } from '../../processes/runtime';
import type { Session } from '../../contracts/session';
import { confirmModal } from '../notices';

const PROFILE = 'vscode-chat';

export function chatProfile(profiles: AgentProfiles): AgentProfile {
  return profiles.ensure(PROFILE, defaultChoices('vscode'));
}

/** Offers Callkeeper to VS Code's own chat, as one more agent that launches `connect`. */
export function provideToChat(
  paths: WorkspacePaths,
  runtime: Runtime,
  profiles: AgentProfiles,
): vscode.Disposable {
  const [folder = homedir()] = paths.folders;
  const args = [join(runtime.dist, 'cli.js'), 'connect', '--workspace', folder];
  const env = { ELECTRON_RUN_AS_NODE: '1', CALLKEEPER_HOME: paths.home };
  return vscode.lm.registerMcpServerDefinitionProvider('callkeeper', {
    provideMcpServerDefinitions() {
      const server = new vscode.McpStdioServerDefinition('Callkeeper', runtime.node, args, env, VERSION);
      server.cwd = vscode.Uri.file(folder);
      return [server];
    },
    // VS Code stores what was provided, so the token is added only at the launch.
    resolveMcpServerDefinition(server: vscode.McpStdioServerDefinition) {
      server.env = { ...env, CALLKEEPER_TOKEN: chatProfile(profiles).token };
      return server;
    },
  });
}

/** After the chat's first approval, lets the user stop being asked twice. */
export async function settleWhoAsks(profiles: AgentProfiles, session: Session): Promise<void> {
  if (session.profile !== PROFILE || chatProfile(profiles).asksItself !== undefined) return;
  // The first button is what a stray Enter presses.
  const asker = await confirmModal(
    "VS Code's chat also asks before it runs a tool. Who should ask from now on?",
    'Callkeeper: your rules and grants decide. Choose Always Allow for its tools in the chat, to be asked here alone. ' +
      "With Callkeeper's hooks, that goes for the chat's own commands and edits too.\n\n" +
      'The Chat: Callkeeper runs what the chat sends, including tools that claim to be read-only, which the chat ' +
      'runs unasked. Deny rules and records still apply.',
    'Callkeeper',
    'The Chat',
  );
  if (asker) profiles.update(PROFILE, { asksItself: asker === 'The Chat' });
}
