import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { setup } from './setup';

export const copilot: KnownAgent = {
  label: 'Copilot CLI',
  userFiles: () => [join(process.env.COPILOT_HOME || join(homedir(), '.copilot'), 'mcp-config.json')],
  workspaceFiles: (folder) => [join(folder, '.github', 'mcp.json')],
  setup,
};
