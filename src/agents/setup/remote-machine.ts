import { hostname, userInfo } from 'node:os';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { existingFiles, AGENTS, type AgentId } from '../known';
import { launcherPath } from '../launcher-path';
import { shellQuoted } from './hook-command';

/** A machine that the user works on from another computer. */
export interface RemoteMachine {
  readonly kind: 'ssh' | 'wsl' | 'container';
  /** Its host name, distribution or container id. */
  readonly name: string;
  readonly user: string;
}

/** `remoteName` is VS Code's, in a remote window. A terminal has only its variables to go by. */
export function remoteKindOf(env: NodeJS.ProcessEnv, remoteName = ''): RemoteMachine['kind'] | undefined {
  if (remoteName.endsWith('-container') || env.REMOTE_CONTAINERS) return 'container';
  if (/^(ssh-remote|tunnel|codespaces)$/.test(remoteName) || env.SSH_CONNECTION) return 'ssh';
  return remoteName === 'wsl' || env.WSL_DISTRO_NAME ? 'wsl' : undefined;
}

/** What the user's own computer runs, to start `words` on the remote machine. */
export function commandFromDesktop({ kind, name, user }: RemoteMachine, words: readonly string[]) {
  switch (kind) {
    case 'ssh':
      // The remote shell splits the command again.
      return { command: 'ssh', args: ['-T', `${user}@${name}`, ...words.map(shellQuoted)] };
    case 'wsl':
      return { command: 'wsl.exe', args: ['-d', name, '-u', user, '--exec', ...words] };
    case 'container':
      return { command: 'docker', args: ['exec', '-i', '-u', user, name, ...words] };
  }
}

/** Set if this is a remote machine, and the agent is a desktop app that has no settings here. */
export function desktopAdvice(agent: AgentId, { home, folders }: WorkspacePaths, remoteName?: string) {
  const { label, setup } = AGENTS[agent];
  const key = setup.server?.desktopKey;
  const kind = remoteKindOf(process.env, remoteName);
  if (!key || !kind || existingFiles(agent, []).length > 0) return undefined;
  const name = (kind === 'wsl' && process.env.WSL_DISTRO_NAME) || hostname();
  const workspace = folders[0] ? ['--workspace', folders[0]] : [];
  // No token: on a command line, every user of the machine could read it.
  const words = [launcherPath(home), 'connect', ...workspace];
  const callkeeper = commandFromDesktop({ kind, name, user: userInfo().username }, words);
  return {
    problem: `${label} runs on your own computer, and never reads a file on ${name}.`,
    remedy: `Add these settings to it there. It then reaches this workspace through ${callkeeper.command}, gets every built-in tool, and Callkeeper asks.`,
    snippet: JSON.stringify({ [key]: { callkeeper } }, null, 2),
  };
}
