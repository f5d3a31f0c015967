import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const cursor: KnownAgent = {
  label: 'Cursor',
  clientName: /^cursor/i,
  program: 'cursor-agent',
  homeFolder: () => join(homedir(), '.cursor'),
  servers,
  userFiles: () => [join(homedir(), '.cursor', 'mcp.json')],
  workspaceFiles: (folder) => [join(folder, '.cursor', 'mcp.json')],
  setup,
  rules,
};
