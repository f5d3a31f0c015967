import { batchCommand } from '../../processes/windows/cmd';
import { tableAt, type Table } from '../../config/jsonc';
import { valueIn } from '../agent-file';
import type { KnownAgent } from '../known-agent';
import type { PlacedEdit } from './edit';

/** How an agent reaches Callkeeper. `workspace` is for an agent that does not start in its workspace. */
export type ConnectTarget = { token: string } & ({ launcher: string; workspace?: string } | { url: string });

const NAME = 'callkeeper';
const ENVIRONMENT_KEYS = ['env', 'environment'];
const CONNECTION_KEYS = [
  ...['type', 'command', 'args', ...ENVIRONMENT_KEYS],
  ...['url', 'httpUrl', 'serverUrl', 'headers', 'http_headers'],
];

/** The entry that most agents take. */
export function serverEntry(connectTo: ConnectTarget): Table {
  if ('url' in connectTo) {
    return { type: 'http', url: connectTo.url, headers: { Authorization: `Bearer ${connectTo.token}` } };
  }
  const { launcher, workspace, token } = connectTo;
  const words = [launcher, 'connect', ...(workspace === undefined ? [] : ['--workspace', workspace])];
  // Windows runs a .cmd only through its shell.
  const [command, ...args] = process.platform === 'win32' ? batchCommand(words) : words;
  return { command, args, env: { CALLKEEPER_TOKEN: token } };
}

/** Points an agent at Callkeeper, in its user-wide files. `more` are further keys of the entry. */
export function connectEdits(agent: KnownAgent, connectTo: ConnectTarget, more: Table = {}): PlacedEdit[] {
  const { server } = agent.setup;
  if (!server) return [];
  const path = entryPath(agent);
  const wanted = { ...server.entry(serverEntry(connectTo)), ...more };
  const files = server.files?.(agent.userFiles()) ?? agent.userFiles().slice(0, 1);
  return files.map((file) => ({ file, path, value: overlay(tableAt(valueIn(file, path), []), wanted) }));
}

/** Sets keys in the entries that an earlier setup made, and leaves how they connect alone. */
export function entryEdits(agent: KnownAgent, keys: Table = {}): PlacedEdit[] {
  const path = entryPath(agent);
  return agent
    .userFiles()
    .filter((file) => valueIn(file, path) !== undefined)
    .flatMap((file) => Object.entries(keys).map(([key, value]) => ({ file, path: [...path, key], value })));
}

const entryPath = ({ setup }: KnownAgent) => [setup.server?.section ?? 'mcpServers', NAME];

/** Keeps what the user or the agent has added to the entry of an earlier setup, such as a list of tools. */
function overlay(was: Table, wanted: Table): Table {
  const kept = Object.fromEntries(Object.entries(was).filter(([key]) => !CONNECTION_KEYS.includes(key)));
  const entry = { ...kept, ...wanted };
  if (kept.tools) entry.tools = kept.tools;
  for (const key of ENVIRONMENT_KEYS.filter((key) => wanted[key])) {
    entry[key] = { ...tableAt(was, [key]), ...tableAt(wanted, [key]) };
  }
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}
