import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { appData, xdgConfig } from '../folders';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

export const zed: KnownAgent = {
  label: 'Zed',
  servers,
  userFiles: () => [
    process.platform === 'win32' ? appData('Zed', 'settings.json') : xdgConfig('zed', 'settings.json'),
  ],
  workspaceFiles: (folder) => [join(folder, '.zed', 'settings.json')],
  setup,
  rules,
};
