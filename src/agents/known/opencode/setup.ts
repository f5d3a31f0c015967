import { existsSync } from 'node:fs';
import type { AgentSetup } from '../../setup/agent-setup';
import { xdgConfig } from '../folders';
import { pluginSource } from './plugin';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: {
    section: 'mcp',
    files: (all) => [...all.filter(existsSync), ...all].slice(0, 1),
    entry: ({ url, headers, command, args, env }) =>
      url
        ? { type: 'remote', url, headers }
        : { type: 'local', command: [command, args].flat(), environment: env },
  },
  switchOff: (file, { path }) => ({ file, path: [...path, 'enabled'], value: false }),
  hooks: {
    edits: ([hook]) => [
      { file: xdgConfig('opencode', 'plugins', 'callkeeper.js'), text: hook && pluginSource(hook) },
    ],
  },
};
