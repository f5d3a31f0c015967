import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { servers, stateFile } from './servers';
import { setup } from './setup';

export const claudeCode: KnownAgent = {
  label: 'Claude Code',
  servers,
  userFiles: () => [stateFile()],
  workspaceFiles: (folder) => [join(folder, '.mcp.json')],
  setup,
};
