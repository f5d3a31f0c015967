import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { servers } from './servers';
import { setup } from './setup';

export const windsurf: KnownAgent = {
  label: 'Windsurf',
  servers,
  userFiles: () => [join(homedir(), '.codeium', 'windsurf', 'mcp_config.json')],
  workspaceFiles: () => [],
  setup,
};
