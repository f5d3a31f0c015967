import { join } from 'node:path';
import type { AgentSetup } from '../../setup/agent-setup';
import { platformCommand, type Hook } from '../../setup/hook-command';
import { hookListEdits } from '../../setup/hook-lists';
import { codexHome } from './home';

function groupOf(hook: Hook) {
  const handler = { type: 'command', command: platformCommand(hook), timeout: hook.timeoutSeconds };
  return { hooks: [hook.wakes ? { ...handler, async: true } : handler] };
}

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: {
    section: 'mcp_servers',
    entry: (usual) => (usual.url ? { url: usual.url, http_headers: usual.headers } : usual),
  },
  switchOff: (file, { path }) => ({ file, path: [...path, 'enabled'], value: false }),
  prompts: (skip) => ({ entry: { default_tools_approval_mode: skip ? 'approve' : undefined } }),
  hooks: {
    offSwitch: () => ({ file: join(codexHome(), 'config.toml'), path: ['features', 'hooks'], value: false }),
    // Codex stores its trust in a hook by position, and silently skips one that has moved.
    edits: (hooks) =>
      hookListEdits(join(codexHome(), 'hooks.json'), hooks, groupOf, { keepsPositions: true }),
    activation:
      "Codex skips a hook until you trust it: type /hooks in Codex, and trust each of Callkeeper's.",
  },
};
