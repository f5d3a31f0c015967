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
}

const never = () => Promise.reject(new Error('This call is only judged, and cannot run.'));

/** A request for `Policy` to judge, as the host would make it for an agent that does not ask for itself. */
export function dryRequest(
  { name, helper, tool, group }: ToolNames & Pick<Tool, 'group'>,
  args: Arguments,
  action: Omit<Action, 'run' | 'label'>,
  { folder, sessionId = '' }: DryRunPlace,
): ApprovalRequest {
  const ended = new AbortController().signal;
  return {
    callId: '',
    session: { id: sessionId, agent: '', asksItself: false, folder, ended, offers: () => true },
    agent: NO_AGENT,
    tool: {
      name,
      group,
      helper,
      definition: { name: tool, inputSchema: { type: 'object' } },
      prepare: never,
    },
    args,
    action: { ...action, label: name, run: never },
  };
}

export const SHELL = { name: 'shell', tool: 'shell', helper: null, group: 'shell' } as const;

export function dryShellRequest(command: string, place: DryRunPlace): ApprovalRequest {
  const { folder, env: environment } = place;
  const action = { target: command, readOnly: false, shell: { command, folder }, environment };
  return dryRequest(SHELL, { command }, action, place);
}
