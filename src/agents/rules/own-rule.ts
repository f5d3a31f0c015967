import { STRICTNESS } from '../../config/schema/approvals';
import type { SettingsReader } from './settings-reader';

/** A call of a server's tool, under the names that the agent knew before the server was moved. */
export interface ServerCall {
  readonly server: string;
  readonly tool: string;
  readonly args: Record<string, unknown>;
  readonly annotations: Record<string, unknown>;
}

/** `command` is a pattern as in our own rules, and `test` gets one command's text. With neither, all count. */
export interface ShellScope {
  readonly tool: 'shell';
  readonly command?: string;
  readonly test?: (command: string) => boolean;
}

/** `path` is a glob as in our own rules, and `test` gets an absolute path. With neither, all count. */
export interface FileScope {
  readonly tool: 'read' | 'edit';
  readonly path?: string;
  readonly test?: (path: string) => boolean;
  /** The agent also holds its shell commands to it. */
  readonly coversCommands?: boolean;
}

export interface ServerScope {
  readonly tool: 'mcp';
  /** Whether it may be about this server. */
  readonly server: (name: string) => boolean;
  /** Without one, all of that server's calls count. */
  readonly test?: (call: ServerCall) => boolean;
}

/** One of the agent's own tools, by the agent's name for it. No tool of Callkeeper's is in it. */
export interface NativeScope {
  readonly tool: 'native';
  readonly test: (name: string, target: string) => boolean;
}

/** The calls that a rule is about. */
export type RuleScope = ShellScope | FileScope | ServerScope | NativeScope;

/** One rule in an agent's own settings. */
export interface OwnRule {
  readonly decision: 'deny' | 'ask' | 'allow';
  readonly scope: RuleScope;
  /** As it was written. */
  readonly text: string;
  /** The file, option or variable that has it. */
  readonly source: string;
  /** It has a condition that we cannot check, so the calls in its scope ask. */
  readonly unclear?: boolean;
  /** The scopes of the laxer rules that outrank it. An allow rule does nothing but make such exceptions. */
  readonly except?: readonly RuleScope[];
}

/** The agent's sandbox. `edits` is where it lets the agent's own file tools write, if it confines them too. */
export interface Sandbox {
  readonly edits?: 'nowhere' | 'workspace';
}

export interface OwnLimits {
  readonly rules: readonly OwnRule[];
  readonly sandbox?: Sandbox;
}

/** Where an agent runs, and how it was started. */
export interface RuleContext {
  /** The folders whose project settings count, outermost first. */
  readonly projects: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  /** Its command line, where that is known. */
  readonly args: readonly string[];
  readonly settings: SettingsReader;
}

/** How one agent's settings limit what it may do. */
export interface AgentRules {
  /** The environment variables that say where its settings are. Setup stores their values. */
  readonly variables?: readonly string[];
  /** It keeps those variables from its servers, so only setup knows them. */
  readonly hidesVariables?: boolean;
  read(context: RuleContext): OwnLimits;
}

/** For an agent where the last rule that matches decides. */
export function lastMatchWins(rules: readonly OwnRule[]): OwnRule[] {
  return rules.map((rule, at) => {
    if (rule.decision === 'allow') return rule;
    const laxer = rules
      .slice(at + 1)
      .filter(({ decision, unclear }) => !unclear && STRICTNESS[decision] < STRICTNESS[rule.decision]);
    return { ...rule, except: laxer.map(({ scope }) => scope) };
  });
}
