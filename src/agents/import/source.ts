import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { isTable, tableAt, valueAt, type KeyPath, type ParsedFile } from '../../config/jsonc';
import type { Scope } from '../../config/live-config';
import { BrokenFile } from '../../config/problem';
import { MAX_AGENT_FILE_BYTES, readText } from '../../config/text-file';
import { AGENT_IDS, AGENTS, type AgentId } from '../known';
import { parseAgentFile } from '../agent-file';
import { switchedOffIn } from './claude-settings';
import { parseToml } from './toml';

/** One server in another program's file. */
export interface SourceEntry {
  name: string;
  path: KeyPath;
  value: unknown;
  scope: Scope;
  /** VS Code's `inputs` beside it. */
  inputs: unknown;
  /** Its agent switches it off somewhere other than in the entry. */
  excluded: boolean;
}

export interface Source {
  file: string;
  parsed: ParsedFile;
  /** Undefined if neither its name nor its keys tell whose file it is. */
  agent: AgentId | undefined;
  entries: SourceEntry[];
  /** Claude Code's projects that have servers, other than this workspace. */
  otherProjects: string[];
}

const NAMED: [RegExp, AgentId][] = [
  [/\.toml$/, 'codex'],
  [/\/\.?claude\.json$|\/\.mcp\.json$/, 'claude-code'],
  [/\/claude_desktop_config\.json$/, 'claude-desktop'],
  [/\/cline_mcp_settings\.json$/, 'cline'],
  [/\/\.cursor\/[^/]+$/, 'cursor'],
  [/\/\.gemini\/[^/]+$/, 'gemini'],
];

const DISTINCTIVE_KEYS: [string[], AgentId][] = [
  [['httpUrl', 'trust', 'includeTools', 'excludeTools'], 'gemini'],
  [['autoApprove', 'transportType'], 'cline'],
];

// `mcp.json`, `settings.json` in its two spellings, and a `.code-workspace` in the same two.
const VSCODE_SECTIONS = [
  ['servers'],
  ['mcp', 'servers'],
  ['mcp.servers'],
  ['settings', 'mcp', 'servers'],
  ['settings', 'mcp.servers'],
];
const SECTIONS = [['mcpServers'], ['mcp_servers'], ...VSCODE_SECTIONS];
const ALWAYS_USER_WIDE = ['.claude.json', 'claude_desktop_config.json', 'cline_mcp_settings.json'];

export function readSource(path: string, folders: readonly string[], agent?: AgentId): Source {
  const file = resolve(path);
  const text = readText(file, MAX_AGENT_FILE_BYTES);
  if (text === undefined) throw new Error(`${file} does not exist.`);
  const parsed = agent === 'codex' ? parseToml(file, text) : parseAgentFile(file, text);
  return sourceOf(file, parsed, folders, agent);
}

export function sourceOf(
  file: string,
  parsed: ParsedFile,
  folders: readonly string[],
  agent?: AgentId,
): Source {
  const { value } = parsed;
  const projects = Object.keys(tableAt(value, ['projects']));
  const here = projects.filter((project) => folders.includes(realPath(project)));
  const fileScope = isUserWide(file) ? 'user' : 'workspace';
  const excluded =
    basename(file) === '.mcp.json' ? switchedOffIn(realPath(file)) : valueAt(value, ['mcp', 'excluded']);
  const allowed = valueAt(value, ['mcp', 'allowed']);

  const entriesAt = (section: KeyPath, scope: Scope, off: unknown): SourceEntry[] => {
    const servers = valueAt(value, section) ?? {};
    if (!isTable(servers)) {
      throw new BrokenFile(file, parsed.locate(section), `${section.join('.')} must hold servers by name.`);
    }
    const inputsKey = String(section.at(-1)).replace('servers', 'inputs');
    return Object.entries(servers).map(([name, server]) => ({
      name,
      path: [...section, name],
      value: server,
      scope,
      inputs: valueAt(value, [...section.slice(0, -1), inputsKey]),
      excluded: [off].flat().includes(name) || (Array.isArray(allowed) && !allowed.includes(name)),
    }));
  };
  const entries = [
    ...SECTIONS.flatMap((section) => entriesAt(section, fileScope, excluded)),
    ...here.flatMap((project) => {
      const disabled = valueAt(value, ['projects', project, 'disabledMcpServers']);
      return entriesAt(['projects', project, 'mcpServers'], 'workspace', disabled);
    }),
  ];
  const otherProjects = projects.filter(
    (project) =>
      !here.includes(project) && Object.keys(tableAt(value, ['projects', project, 'mcpServers'])).length > 0,
  );
  return { file, parsed, entries, otherProjects, agent: agent ?? agentOf(file, entries) };
}

function agentOf(file: string, entries: SourceEntry[]): AgentId | undefined {
  const named = NAMED.find(([name]) => name.test(file.replaceAll('\\', '/')));
  if (named) return named[1];
  if (entries.some(({ path }) => /(^|\.)servers$/.test(String(path.at(-2))))) return 'vscode';
  const keys = entries.flatMap(({ value }) => Object.keys(tableAt(value, [])));
  return DISTINCTIVE_KEYS.find(([distinctive]) => distinctive.some((key) => keys.includes(key)))?.[1];
}

function isUserWide(file: string): boolean {
  const inProfile = /[\\/]User([\\/]profiles[\\/][^\\/]+)?$/.test(dirname(file));
  const known = AGENT_IDS.flatMap((id) => AGENTS[id].userFiles()).map(realPath);
  return inProfile || ALWAYS_USER_WIDE.includes(basename(file)) || known.includes(realPath(file));
}

/** Also for a path whose last parts do not exist yet. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return dirname(path) === path ? path : resolve(realPath(dirname(path)), basename(path));
}
