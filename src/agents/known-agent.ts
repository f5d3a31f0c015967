import type { ClientQuirks } from './client-quirks';
import type { ServerFormat } from './import/server-format';
import type { AgentRules } from './rules/own-rule';
import type { AgentSetup } from './setup/agent-setup';

/** All that Callkeeper knows of one agent. Each folder in `known/` exports one. */
export interface KnownAgent {
  label: string;
  /** What it calls itself in MCP. An agent that connects with no token is held to its rules by that name. */
  clientName?: RegExp;
  /** Set, even if empty, where it is known how its client treats what a server says. */
  client?: ClientQuirks;
  /** Its command, which shows that it is installed before it has any settings. */
  program?: string;
  /** A folder that it makes, for an agent that may have neither a command nor any of its `userFiles`. */
  homeFolder?(): string;

  servers: ServerFormat;
  /** Where its user-wide servers may be. */
  userFiles(): string[];
  workspaceFiles(folder: string): string[];

  setup: AgentSetup;
  rules?: AgentRules;
}
