import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { codexHome } from './home';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const codex: KnownAgent = {
  label: 'Codex',
  clientName: /^codex-mcp-client$/i,
  program: 'codex',
  homeFolder: codexHome,
  // It repeats a server's instructions in the description of every tool.
  client: { instructionCharacters: 0 },
  servers,
  userFiles: () => [join(codexHome(), 'config.toml')],
  workspaceFiles: (folder) => [join(folder, '.codex', 'config.toml')],
  setup,
  rules,
};
