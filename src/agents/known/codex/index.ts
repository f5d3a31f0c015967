import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const codex: KnownAgent = {
  label: 'Codex',
  // It repeats a server's instructions in the description of every tool.
  client: { name: /^codex-mcp-client$/i, instructionCharacters: 0 },
  servers,
  userFiles: () => [join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml')],
  workspaceFiles: (folder) => [join(folder, '.codex', 'config.toml')],
  setup,
  rules,
};
