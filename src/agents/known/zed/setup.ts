import type { AgentSetup } from '../../setup/agent-setup';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: {
    desktopKey: 'context_servers',
    section: 'context_servers',
    entry: (usual) => ({ ...usual, type: undefined }),
  },
  switchOff: (file, { path }) => ({ file, path: [...path, 'enabled'], value: false }),
};
