import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const windsurf: KnownAgent = {
  label: 'Windsurf',
  servers,
  userFiles: () => [join(homedir(), '.codeium', 'windsurf', 'mcp_config.json')],
  workspaceFiles: () => [],
  setup,
  rules,
};
