import type { ClientQuirks } from './client-quirks';
import type { ServerFormat } from './import/server-format';
import type { AgentRules } from './rules/own-rule';
import type { AgentSetup } from './setup/agent-setup';

/** All that Callkeeper knows of one agent. Each folder in `known/` exports one. */
export interface KnownAgent {
  label: string;
  client?: ClientQuirks;

  servers: ServerFormat;
  /** Where its user-wide servers may be. */
  userFiles(): string[];
  workspaceFiles(folder: string): string[];

  setup: AgentSetup;
  rules?: AgentRules;
}
