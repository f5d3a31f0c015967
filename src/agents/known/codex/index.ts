import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';

export const codex: KnownAgent = {
  label: 'Codex',
  userFiles: () => [join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml')],
  workspaceFiles: (folder) => [join(folder, '.codex', 'config.toml')],
};
