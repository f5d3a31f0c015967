import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export interface KnownAgent {
  label: string;
  /** Where its user-wide servers may be. Setup writes to the first that exists, or else the first. */
  userFiles(): string[];
  workspaceFiles(folder: string): string[];
}

function appData(...path: string[]): string {
  const { APPDATA, XDG_CONFIG_HOME } = process.env;
  if (process.platform === 'win32') return join(APPDATA ?? join(homedir(), 'AppData', 'Roaming'), ...path);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', ...path);
  return join(XDG_CONFIG_HOME || join(homedir(), '.config'), ...path);
}

const vscodeUserFolders = () => [
  ...['Code', 'Code - Insiders', 'VSCodium'].map((name) => appData(name, 'User')),
  join(homedir(), '.vscode-server', 'data', 'User'),
];

const CLINE_FILE = join('settings', 'cline_mcp_settings.json');

const agents = {
  vscode: {
    label: "VS Code's chat",
    userFiles: () =>
      vscodeUserFolders().flatMap((user) => [join(user, 'mcp.json'), join(user, 'settings.json')]),
    workspaceFiles: (folder) => [
      join(folder, '.vscode', 'mcp.json'),
      join(folder, '.vscode', 'settings.json'),
      ...readdirSync(folder).flatMap((name) => (name.endsWith('.code-workspace') ? join(folder, name) : [])),
    ],
  },
  'claude-code': {
    label: 'Claude Code',
    userFiles: () => [join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json')],
    workspaceFiles: (folder) => [join(folder, '.mcp.json')],
  },
  'claude-desktop': {
    label: 'Claude Desktop',
    userFiles: () => [appData('Claude', 'claude_desktop_config.json')],
    workspaceFiles: () => [],
  },
  cursor: {
    label: 'Cursor',
    userFiles: () => [join(homedir(), '.cursor', 'mcp.json')],
    workspaceFiles: (folder) => [join(folder, '.cursor', 'mcp.json')],
  },
  cline: {
    label: 'Cline',
    userFiles: () => [
      process.env.CLINE_MCP_SETTINGS_PATH || join(homedir(), '.cline', 'data', CLINE_FILE),
      ...vscodeUserFolders().map((user) => join(user, 'globalStorage', 'saoudrizwan.claude-dev', CLINE_FILE)),
    ],
    workspaceFiles: () => [],
  },
  gemini: {
    label: 'Gemini CLI',
    userFiles: () => [join(homedir(), '.gemini', 'settings.json')],
    workspaceFiles: (folder) => [join(folder, '.gemini', 'settings.json')],
  },
  codex: {
    label: 'Codex',
    userFiles: () => [join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml')],
    workspaceFiles: (folder) => [join(folder, '.codex', 'config.toml')],
  },
} satisfies Record<string, KnownAgent>;

export type AgentId = keyof typeof agents;
export const AGENTS: Record<AgentId, KnownAgent> = agents;
export const AGENT_IDS = Object.keys(AGENTS) as AgentId[];

const ALIASES: Record<string, AgentId> = {
  claude: 'claude-code',
  'gemini-cli': 'gemini',
  'vscode-chat': 'vscode',
};

export function agentNamed(name: string): AgentId | undefined {
  return AGENT_IDS.find((id) => id === name || id === ALIASES[name]);
}

/** The agent's files that exist, user-wide ones first. */
export function existingFiles(id: AgentId, folders: readonly string[]): string[] {
  const inWorkspace = folders.flatMap((folder) => AGENTS[id].workspaceFiles(folder));
  return [...AGENTS[id].userFiles(), ...inWorkspace].filter(existsSync);
}
