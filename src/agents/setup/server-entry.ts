import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { AGENTS, type AgentId } from '../known';
import { localSettingsFile } from '../import/claude-settings';
import type { SourceEntry } from '../import/source';
import { tableAt, type Table } from '../../config/jsonc';
import { valueIn, type PlacedEdit } from './file-edits';

/** How an agent reaches Callkeeper. `workspace` is for an agent that does not start in its workspace. */
export type ConnectTarget = { token: string } & ({ launcher: string; workspace?: string } | { url: string });

const NAME = 'callkeeper';
const CONNECTION_KEYS = ['type', 'command', 'args', 'env', 'url', 'httpUrl', 'headers', 'http_headers'];

/** The entry that most agents take. */
export function serverEntry(connectTo: ConnectTarget): Table {
  if ('url' in connectTo) {
    return { type: 'http', url: connectTo.url, headers: { Authorization: `Bearer ${connectTo.token}` } };
  }
  const { launcher, workspace, token } = connectTo;
  const words = [launcher, 'connect', ...(workspace === undefined ? [] : ['--workspace', workspace])];
  // Windows runs a .cmd only through its shell.
  const [command, ...args] = process.platform === 'win32' ? ['cmd', '/c', ...words] : words;
  return { command, args, env: { CALLKEEPER_TOKEN: token } };
}

/** Points an agent at Callkeeper, in its user-wide files. `more` are further keys of the entry. */
export function connectEdits(agent: AgentId, connectTo: ConnectTarget, more: Table = {}): PlacedEdit[] {
  const files = AGENTS[agent].userFiles();
  const [first = ''] = files;
  const entry = serverEntry(connectTo);
  const { type, url, headers } = entry;
  const add = (value: Table, file = first) => {
    const path = pathIn(agent);
    return { file, path, value: overlay(tableAt(valueIn(file, path), []), { ...value, ...more }) };
  };
  switch (agent) {
    case 'vscode':
      // The extension offers itself to the chat.
      return [];
    case 'claude-code':
      return [add({ type: type ?? 'stdio', ...entry })];
    case 'claude-desktop':
      if (url) throw new Error("Claude Desktop's config starts programs only. Set it up without HTTP.");
      return [add(entry)];
    case 'cursor':
      return [add(url ? { url, headers } : entry)];
    case 'cline': {
      // The extension and the command line each have a file.
      const used = files.filter(existsSync);
      const value = url ? { ...entry, type: 'streamableHttp' } : entry;
      return (used.length > 0 ? used : files.slice(0, 2)).map((file) => add(value, file));
    }
    case 'gemini':
      return [add(url ? { httpUrl: url, headers } : entry)];
    case 'codex':
      return [add(url ? { url, http_headers: headers } : entry)];
    case 'copilot':
      return [add({ type: type ?? 'local', ...entry, tools: ['*'] })];
    case 'opencode': {
      const local = { type: 'local', command: [entry.command, entry.args].flat(), environment: entry.env };
      return [add(url ? { type: 'remote', url, headers } : local, files.find(existsSync))];
    }
    case 'zed':
      return [add(url ? { url, headers } : entry)];
    case 'windsurf':
      return [add(url ? { serverUrl: url, headers } : entry)];
  }
}

/** Sets keys in the entries that an earlier setup made, and leaves how they connect alone. */
export function entryEdits(agent: AgentId, keys: Table = {}): PlacedEdit[] {
  const path = pathIn(agent);
  return AGENTS[agent]
    .userFiles()
    .filter((file) => valueIn(file, path) !== undefined)
    .flatMap((file) => Object.entries(keys).map(([key, value]) => ({ file, path: [...path, key], value })));
}

const SECTIONS: Partial<Record<AgentId, string>> = {
  codex: 'mcp_servers',
  opencode: 'mcp',
  zed: 'context_servers',
};
const pathIn = (agent: AgentId) => [SECTIONS[agent] ?? 'mcpServers', NAME];

/** Keeps what the user or the agent has added to the entry of an earlier setup. */
function overlay(was: Table, wanted: Table): Table {
  const kept = Object.entries(was).filter(([key]) => !CONNECTION_KEYS.includes(key));
  const env = wanted.env && { ...tableAt(was, ['env']), ...tableAt(wanted, ['env']) };
  const entry = { ...Object.fromEntries(kept), ...wanted, env };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}

/** Uses the agent's own switch. Where it has none, the entry goes, and an undo brings it back. */
export function switchOffEdit(agent: AgentId, file: string, { name, path }: SourceEntry): PlacedEdit {
  if (agent === 'cline') return { file, path: [...path, 'disabled'], value: true };
  if (agent === 'codex') return { file, path: [...path, 'enabled'], value: false };
  if (agent === 'gemini') return { file, path: ['mcp', 'excluded'], item: name, present: true };
  if (basename(file) !== '.mcp.json') return { file, path, value: undefined };
  // .mcp.json is shared with the team, and these settings are not.
  const settings = localSettingsFile(dirname(file));
  return { file: settings, path: ['disabledMcpjsonServers'], item: name, present: true };
}
