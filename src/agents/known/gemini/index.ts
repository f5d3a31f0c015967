import { homedir } from 'node:os';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { setup } from './setup';

export const gemini: KnownAgent = {
  label: 'Gemini CLI',
  userFiles: () => [join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini', 'settings.json')],
  workspaceFiles: (folder) => [join(folder, '.gemini', 'settings.json')],
  setup,
};
