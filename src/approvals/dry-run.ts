import { NO_AGENT } from '../contracts/session';
import type { Action, Arguments, Tool } from '../contracts/tool';
import type { ToolNames } from '../config/tool-patterns';
import type { ApprovalRequest } from './request';

/** Where a call that is only judged would run. */
export interface DryRunPlace {
  readonly folder: string;
  readonly env: Readonly<Record<string, string>>;
  /** The session whose grants count. Without one, only the workspace's do. */
  readonly sessionId?: string;
  /** The name of the agent whose own rules count. */
  readonly agent?: string;
}

const never = () => Promise.reject(new Error('This call is only judged, and cannot run.'));

/** A request for `Policy` to judge, as the host would make it for an agent that does not ask for itself. */
export function dryRequest(
  tool: Omit<Tool, 'prepare'>,
  args: Arguments,
  action: Omit<Action, 'run' | 'label'>,
  { folder, sessionId = '', agent = '' }: Omit<DryRunPlace, 'env'>,
): ApprovalRequest {
  const ended = new AbortController().signal;
  return {
    callId: '',
    session: { id: sessionId, agent, asksItself: false, folder, ended, offers: () => true },
    agent: NO_AGENT,
    tool: { ...tool, prepare: never },
    args,
    action: { label: tool.name, ...action, run: never },
  };
}

/** As much of a tool as its names tell. */
export function namedTool({ name, helper, tool }: ToolNames, group: Tool['group']): Omit<Tool, 'prepare'> {
  return { name, group, helper, definition: { name: tool, inputSchema: { type: 'object' } } };
}

export const SHELL = { name: 'shell', tool: 'shell', helper: null } as const;

export function dryShellRequest(command: string, place: DryRunPlace): ApprovalRequest {
  const { folder, env: environment } = place;
  const action = { target: command, readOnly: false, shell: { command, folder }, environment };
  return dryRequest(namedTool(SHELL, 'shell'), { command }, action, place);
}
