import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { copilotFile, servers } from './servers';
import { setup } from './setup';

export const copilot: KnownAgent = {
  label: 'Copilot CLI',
  servers,
  userFiles: () => [copilotFile('mcp-config.json')],
  workspaceFiles: (folder) => [join(folder, '.mcp.json'), join(folder, '.github', 'mcp.json')],
  setup,
};
