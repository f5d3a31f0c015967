import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentSetup } from '../../setup/agent-setup';
import { platformCommand } from '../../setup/hook-command';

/** It needs no entry among its servers, since the extension offers itself to the chat. */
export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  hooks: {
    edits(hooks) {
      const file = join(homedir(), '.copilot', 'hooks', 'callkeeper-vscode.json');
      const lists = hooks.map((hook) => {
        const entry = { type: 'command', command: platformCommand(hook), timeout: hook.timeoutSeconds };
        return [hook.event, [entry]] as const;
      });
      const text = `${JSON.stringify({ hooks: Object.fromEntries(lists) }, null, 2)}\n`;
      return [{ file, text: hooks.length > 0 ? text : undefined }];
    },
  },
};
