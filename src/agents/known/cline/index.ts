import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { vscodeUserFolders } from '../folders';
import { setup } from './setup';

const SERVERS_FILE = join('settings', 'cline_mcp_settings.json');

export const cline: KnownAgent = {
  label: 'Cline',
  userFiles: () => [
    process.env.CLINE_MCP_SETTINGS_PATH || join(homedir(), '.cline', 'data', SERVERS_FILE),
    ...vscodeUserFolders().map((user) => join(user, 'globalStorage', 'saoudrizwan.claude-dev', SERVERS_FILE)),
  ],
  workspaceFiles: () => [],
  setup,
};
