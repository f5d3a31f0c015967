import { existsSync } from 'node:fs';
import type { AgentSetup } from '../../setup/agent-setup';
import { hookProgramEdits } from './hook-programs';

export const setup: AgentSetup = {
  ownTools: ['shell', 'files'],
  server: {
    workspace: 'pinned',
    // The extension and the command line each have a file.
    files: (all) => (all.some(existsSync) ? all.filter(existsSync) : all.slice(0, 2)),
    entry: (usual) => (usual.url ? { ...usual, type: 'streamableHttp' } : usual),
  },
  switchOff: (file, { path }) => ({ file, path: [...path, 'disabled'], value: true }),
  // Its `autoApprove` list has no wildcard, and newer releases go by this toggle alone.
  prompts: (skip) => ({
    entry: skip ? {} : { autoApprove: undefined },
    byHand: `turn on "Use MCP servers" in Cline's Auto-approve menu, which covers its other servers too`,
  }),
  hooks: { edits: hookProgramEdits },
};
