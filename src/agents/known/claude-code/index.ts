import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { setup } from './setup';

export const claudeCode: KnownAgent = {
  label: 'Claude Code',
  userFiles: () => [join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json')],
  workspaceFiles: (folder) => [join(folder, '.mcp.json')],
  setup,
};
