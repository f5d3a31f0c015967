import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { vscodeUserFolders } from '../folders';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const vscode: KnownAgent = {
  label: "VS Code's chat",
  servers,
  userFiles: () =>
    vscodeUserFolders().flatMap((user) => [join(user, 'mcp.json'), join(user, 'settings.json')]),
  workspaceFiles: (folder) => [
    join(folder, '.vscode', 'mcp.json'),
    join(folder, '.vscode', 'settings.json'),
    ...readdirSync(folder).flatMap((name) => (name.endsWith('.code-workspace') ? join(folder, name) : [])),
  ],
  setup,
  rules,
};
