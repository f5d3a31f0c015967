import { join } from 'node:path';
import type { KnownAgent } from '../../known-agent';
import { xdgConfig } from '../folders';
import { servers } from './servers';
import { rules } from './rules';
import { setup } from './setup';

const FILE_NAMES = ['opencode.json', 'opencode.jsonc'];

export const opencode: KnownAgent = {
  label: 'OpenCode',
  clientName: /^opencode$/i,
  program: 'opencode',
  client: {},
  servers,
  userFiles: () => [...FILE_NAMES, 'config.json'].map((name) => xdgConfig('opencode', name)),
  workspaceFiles: (folder) =>
    FILE_NAMES.flatMap((name) => [join(folder, name), join(folder, '.opencode', name)]),
  setup,
  rules,
};
