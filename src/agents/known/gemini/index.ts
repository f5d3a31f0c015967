import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { geminiHome } from './home';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const gemini: KnownAgent = {
  label: 'Gemini CLI',
  clientName: /^gemini-cli/i,
  program: 'gemini',
  client: {},
  servers,
  userFiles: () => [join(geminiHome(), 'settings.json')],
  workspaceFiles: (folder) => [join(folder, '.gemini', 'settings.json')],
  setup,
  rules,
};
