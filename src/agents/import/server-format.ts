import type { KeyPath, Table } from '../../config/jsonc';
import type { TranslateVariable } from './variables';

/** A server that would not work here as it does in its agent, and so stays there. */
export class NotPortable extends Error {}

/** Tells the user something about one server. */
export type Note = (text: string) => void;

export interface AgentFile {
  file: string;
  value: Table;
}

/** How one agent writes its MCP servers. What is left out is as most agents have it. */
export interface ServerFormat {
  /** Matches the path, with forward slashes, of a file that is this agent's wherever it lies. */
  fileName?: RegExp;
  /** Matches the path of a file that is user-wide wherever it lies. */
  userFileName?: RegExp;
  /** Whether a server has a shape that only this agent writes. */
  recognizes?(server: Table): boolean;

  /** Where a file has servers by name, other than under `mcpServers`. */
  sections?(value: Table): KeyPath[];
  /** Where a user-wide file has servers that are for one project only. */
  projectSections?(value: Table): { project: string; section: KeyPath }[];
  /** Tests for the servers of a section that are switched off somewhere other than in their entries. */
  switchedOff?(source: AgentFile, section: KeyPath): (name: string) => boolean;

  /** Rewrites a server with the keys of `serverSchema`. It may throw `NotPortable`. */
  normalize?(server: Table, note: Note): Table;
  /** Left out if the agent fills in no variables. */
  variable?: TranslateVariable;
  /** The transport of a `url`, given the type that is written. Undefined tries Streamable HTTP, then SSE. */
  remoteTransport?(written: string | undefined, url: string): string | undefined;
  timeoutUnit?: 'seconds' | 'milliseconds';
}

export function hasAnyKey(server: Table, ...keys: string[]): boolean {
  return keys.some((key) => Object.hasOwn(server, key));
}

export function without(server: Table, ...keys: string[]): Table {
  return Object.fromEntries(Object.entries(server).filter(([key]) => !keys.includes(key)));
}
