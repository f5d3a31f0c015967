import type { AgentSetup } from '../../setup/agent-setup';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  // Windsurf starts its servers in no project.
  server: {
    workspace: 'pinned',
    entry: (usual) => (usual.url ? { serverUrl: usual.url, headers: usual.headers } : usual),
  },
  switchOff: (file, { path }) => ({ file, path: [...path, 'disabled'], value: true }),
};
