import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { vscodeUserFolders } from '../folders';
import { clineHome } from './home';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

const SERVERS_FILE = join('settings', 'cline_mcp_settings.json');

const dataFolder = () => process.env.CLINE_DATA_DIR || join(clineHome(), 'data');

export const cline: KnownAgent = {
  label: 'Cline',
  clientName: /^@?cline/i,
  program: 'cline',
  // It gives up on a list after 60 s.
  client: { listSeconds: 45 },
  servers,
  userFiles: () => [
    process.env.CLINE_MCP_SETTINGS_PATH || join(dataFolder(), SERVERS_FILE),
    ...vscodeUserFolders().map((user) => join(user, 'globalStorage', 'saoudrizwan.claude-dev', SERVERS_FILE)),
  ],
  workspaceFiles: () => [],
  setup,
  rules,
};
