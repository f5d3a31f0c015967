import type { AgentSetup } from '../../setup/agent-setup';

export const setup: AgentSetup = {
  ownTools: [],
  server: {
    workspace: 'pinned',
    desktopKey: 'mcpServers',
    entry(usual) {
      if (usual.url) throw new Error("Claude Desktop's config starts programs only. Set it up without HTTP.");
      return usual;
    },
  },
};
