import { basename, dirname } from 'node:path';
import type { AgentSetup } from '../../setup/agent-setup';
import { posixCommand } from '../../setup/hook-command';
import { hookListEdits } from '../../setup/hook-lists';
import { localSettingsFile, userSettingsFile } from './settings-files';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: { entry: (usual) => ({ type: 'stdio', ...usual }) },

  switchOff(file, { name }) {
    if (basename(file) !== '.mcp.json') return undefined;
    // .mcp.json is shared with the team, and these settings are not.
    const settings = localSettingsFile(dirname(file));
    return { file: settings, path: ['disabledMcpjsonServers'], item: name, present: true };
  },

  prompts(skip) {
    const [file, path] = [userSettingsFile(), ['permissions', 'allow']];
    const items = skip ? ['mcp__callkeeper'] : ['mcp__callkeeper', 'mcp__callkeeper__*'];
    return { edits: items.map((item) => ({ file, path, item, present: skip })) };
  },

  hooks: {
    offSwitch: () => ({ file: userSettingsFile(), path: ['disableAllHooks'], value: true }),
    edits: (hooks) =>
      hookListEdits(userSettingsFile(), hooks, (hook) => {
        // On Windows too, Claude Code runs hooks in bash.
        const handler = { type: 'command', command: posixCommand(hook), timeout: hook.timeoutSeconds };
        return { hooks: [hook.wakes ? { ...handler, asyncRewake: true } : handler] };
      }),
  },
};
