import type { KnownAgent } from '../../known-agent';
import { appData } from '../folders';
import { setup } from './setup';

export const claudeDesktop: KnownAgent = {
  label: 'Claude Desktop',
  userFiles: () => [appData('Claude', 'claude_desktop_config.json')],
  workspaceFiles: () => [],
  setup,
};
