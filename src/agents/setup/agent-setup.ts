import type { KeyPath, Table } from '../../config/jsonc';
import type { BuiltinGroup } from '../../config/schema/config';
import type { PlacedEdit } from './edit';
import type { Hook } from './hook-command';

/** What setup must know of one agent. */
export interface AgentSetup {
  /** The built-in tools that it has its own of. It gets ours only on request. */
  readonly ownTools: readonly BuiltinGroup[];
  /** Absent for an agent that finds Callkeeper by itself. */
  readonly server?: ServerSetup;
  /** Uses the agent's own switch for a server. Without one, the server's entry is removed. */
  switchOff?(file: string, server: { name: string; path: KeyPath }): PlacedEdit | undefined;
  /** Stops or restores the agent's own question about Callkeeper's tools. */
  prompts?(skip: boolean): PromptSettings;
  readonly hooks?: HookSetup;
}

/** How Callkeeper is listed among the agent's servers. */
export interface ServerSetup {
  /** The key that holds its servers, if not `mcpServers`. */
  readonly section?: string;
  /** Which of its user-wide files get the entry, if not the first. */
  files?(userFiles: string[]): string[];
  /**
   * For an agent that does not start its servers in the workspace: `pinned` names the current one, and
   * `variable` is the agent's own way to name the open one.
   */
  readonly workspace?: 'pinned' | { variable: string };
  /** Set for an app that runs only on the user's own computer: the key that its servers are under. */
  readonly desktopKey?: string;
  /** Adds Callkeeper to a list of allowed servers, if this file has one. */
  admit?(file: string): PlacedEdit[];
  /** Rewrites the usual `{ command, args, env }` or `{ type, url, headers }` in the agent's terms. */
  entry(usual: Table): Table;
}

export interface PromptSettings {
  /** Keys of Callkeeper's entry in the agent's file. An undefined one is removed. */
  entry?: Table;
  edits?: PlacedEdit[];
  /** What no file can do, and so is left to the user. It completes "To be asked only once, …". */
  byHand?: string;
}

export interface HookSetup {
  /** Makes Callkeeper's hooks in the agent's files exactly these. With none, it removes them. */
  edits(hooks: readonly Hook[]): PlacedEdit[];
  /** The setting with which the agent runs no hook at all. */
  offSwitch?(): { file: string; path: KeyPath; value: boolean };
  /** What the user must do before the agent runs a new hook, as a sentence. */
  readonly activation?: string;
}
