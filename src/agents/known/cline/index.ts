import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { vscodeUserFolders } from '../folders';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

const SERVERS_FILE = join('settings', 'cline_mcp_settings.json');

function dataFolder(): string {
  const { CLINE_DATA_DIR, CLINE_DIR } = process.env;
  return CLINE_DATA_DIR || join(CLINE_DIR || join(homedir(), '.cline'), 'data');
}

export const cline: KnownAgent = {
  label: 'Cline',
  program: 'cline',
  // It gives up on a list after 60 s.
  client: { name: /^@?cline/i, listSeconds: 45 },
  servers,
  userFiles: () => [
    process.env.CLINE_MCP_SETTINGS_PATH || join(dataFolder(), SERVERS_FILE),
    ...vscodeUserFolders().map((user) => join(user, 'globalStorage', 'saoudrizwan.claude-dev', SERVERS_FILE)),
  ],
  workspaceFiles: () => [],
  setup,
  rules,
};
