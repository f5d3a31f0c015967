import { join } from 'node:path';
import type { AgentSetup } from '../../setup/agent-setup';
import { platformCommand } from '../../setup/hook-command';
import { copilotHome } from './home';
import { localSettingsBeside } from './servers';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: { entry: (usual) => ({ type: 'local', ...usual, tools: ['*'] }) },
  switchOff(file, { name }) {
    const settings = localSettingsBeside(file);
    return settings ? { file: settings, path: ['disabledMcpServers'], item: name, present: true } : undefined;
  },
  hooks: {
    edits(hooks) {
      const file = join(copilotHome(), 'hooks', 'callkeeper.json');
      const shell = process.platform === 'win32' ? 'powershell' : 'bash';
      const lists = hooks.map((hook) => {
        // Its payloads do not name their event.
        const command = platformCommand({ ...hook, args: [...hook.args, hook.event] });
        const entry = { type: 'command', [shell]: command, timeoutSec: hook.timeoutSeconds };
        return [hook.event, [entry]] as const;
      });
      const text = `${JSON.stringify({ version: 1, hooks: Object.fromEntries(lists) }, null, 2)}\n`;
      return [{ file, text: hooks.length > 0 ? text : undefined }];
    },
  },
};
