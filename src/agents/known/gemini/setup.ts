import { join } from 'node:path';
import { valueIn } from '../../agent-file';
import type { AgentSetup } from '../../setup/agent-setup';
import { platformCommand } from '../../setup/hook-command';
import { hookListEdits } from '../../setup/hook-lists';
import { geminiHome } from './home';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: {
    entry: (usual) => (usual.url ? { httpUrl: usual.url, headers: usual.headers } : usual),
    admit(file) {
      const path = ['mcp', 'allowed'];
      return Array.isArray(valueIn(file, path)) ? [{ file, path, item: 'callkeeper', present: true }] : [];
    },
  },
  switchOff: (file, { name }) => ({ file, path: ['mcp', 'excluded'], item: name, present: true }),
  prompts: (skip) => ({ entry: { trust: skip || undefined } }),
  hooks: {
    offSwitch: () => ({
      file: join(geminiHome(), 'settings.json'),
      path: ['hooksConfig', 'enabled'],
      value: false,
    }),
    edits: (hooks) =>
      hookListEdits(join(geminiHome(), 'settings.json'), hooks, (hook) => {
        const timeout = hook.timeoutSeconds * 1000;
        return { hooks: [{ name: 'callkeeper', type: 'command', command: platformCommand(hook), timeout }] };
      }),
  },
};
