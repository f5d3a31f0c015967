import { homedir } from 'node:os';
import { join } from 'node:path';
import { valueIn } from '../../agent-file';
import type { AgentSetup } from '../../setup/agent-setup';
import { platformCommand } from '../../setup/hook-command';
import { hookListEdits } from '../../setup/hook-lists';

const OUR_TOOLS = 'callkeeper:*';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: {
    workspace: { variable: '${workspaceFolder}' },
    entry: (usual) => ({ ...usual, type: undefined }),
  },

  prompts(skip) {
    const [file, path] = [join(homedir(), '.cursor', 'permissions.json'), ['mcpAllowlist']];
    // A list here replaces the one in Cursor's settings, which we cannot read, so none is started.
    return Array.isArray(valueIn(file, path))
      ? { edits: [{ file, path, item: OUR_TOOLS, present: skip }] }
      : { byHand: `add ${OUR_TOOLS} to the MCP allowlist in Cursor Settings` };
  },

  hooks: {
    edits(hooks) {
      const file = join(homedir(), '.cursor', 'hooks.json');
      const needsVersion = hooks.length > 0 && valueIn(file, ['version']) === undefined;
      return [
        ...(needsVersion ? [{ file, path: ['version'], value: 1, stays: true as const }] : []),
        ...hookListEdits(file, hooks, (hook) => ({
          command: platformCommand(hook),
          timeout: hook.timeoutSeconds,
        })),
      ];
    },
  },
};
