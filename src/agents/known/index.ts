import { existsSync } from 'node:fs';
import type { ClientQuirks } from '../client-quirks';
import type { KnownAgent } from '../known-agent';
import { claudeCode } from './claude-code';
import { claudeDesktop } from './claude-desktop';
import { cline } from './cline';
import { codex } from './codex';
import { copilot } from './copilot';
import { cursor } from './cursor';
import { gemini } from './gemini';
import { opencode } from './opencode';
import { vscode } from './vscode';
import { windsurf } from './windsurf';
import { zed } from './zed';

const agents = {
  vscode,
  'claude-code': claudeCode,
  'claude-desktop': claudeDesktop,
  cursor,
  cline,
  gemini,
  codex,
  copilot,
  opencode,
  zed,
  windsurf,
};

export type AgentId = keyof typeof agents;
export const AGENTS: Record<AgentId, KnownAgent> = agents;
export const AGENT_IDS = Object.keys(AGENTS) as AgentId[];

const ALIASES: Record<string, AgentId> = {
  claude: 'claude-code',
  'copilot-cli': 'copilot',
  'gemini-cli': 'gemini',
  'vscode-chat': 'vscode',
};

export function agentNamed(name: string): AgentId | undefined {
  return AGENT_IDS.find((id) => id === name || id === ALIASES[name]);
}

export function profileIdOf(agent: string): string {
  const id = agentNamed(agent) ?? agent;
  return id === 'vscode' ? 'vscode-chat' : id;
}

export function quirksOf(clientName: unknown): ClientQuirks | undefined {
  if (typeof clientName !== 'string') return undefined;
  return Object.values(AGENTS).find((agent) => agent.clientName?.test(clientName))?.client;
}

/** The agent's files that exist, user-wide ones first. */
export function existingFiles(id: AgentId, folders: readonly string[]): string[] {
  const inWorkspace = folders.flatMap((folder) => AGENTS[id].workspaceFiles(folder));
  return [...AGENTS[id].userFiles(), ...inWorkspace].filter(existsSync);
}
