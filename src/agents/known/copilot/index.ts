import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { copilotFile, servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const copilot: KnownAgent = {
  label: 'Copilot CLI',
  clientName: /^(github-)?copilot/i,
  // It gives up on a list after 60 s.
  client: { listSeconds: 45 },
  servers,
  userFiles: () => [copilotFile('mcp-config.json')],
  workspaceFiles: (folder) => [join(folder, '.mcp.json'), join(folder, '.github', 'mcp.json')],
  setup,
  rules,
};
