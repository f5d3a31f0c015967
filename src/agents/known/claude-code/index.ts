import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { servers, stateFile } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const claudeCode: KnownAgent = {
  label: 'Claude Code',
  clientName: /^claude-code$/i,
  program: 'claude',
  client: { instructionCharacters: 2048 },
  servers,
  userFiles: () => [stateFile()],
  workspaceFiles: (folder) => [join(folder, '.mcp.json')],
  setup,
  rules,
};
