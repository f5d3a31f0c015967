import { homedir } from 'node:os';
import { join } from 'node:path';
import { AGENTS, type AgentId } from '../known';
import { userSettingsFile } from '../import/claude-settings';
import type { Table } from '../../config/jsonc';
import { valueIn, type PlacedEdit } from './file-edits';

/** The changes to an agent's settings that make either it or Callkeeper ask for approval, and not both. */
export interface ApprovalSettings {
  /** Keys of Callkeeper's entry in the agent's file. An undefined one is removed. */
  entry?: Table;
  edits?: PlacedEdit[];
  /** What no file can do, and so is left to the user. */
  note?: string;
}

const CURSOR_RULE = 'callkeeper:*';

/** Until the user has chosen, the agent's own approvals stay as they are. */
export function approvalSettingsOf(agent: AgentId, asksItself: boolean | undefined): ApprovalSettings {
  const { label } = AGENTS[agent];
  if (asksItself === undefined) {
    return { note: `Callkeeper will ask, and ${label} may too. To be asked only once, choose who asks.` };
  }
  const approval = agentSettings(agent, !asksItself);
  if (!asksItself) return approval;
  return { ...approval, note: `Only ${label} will ask. Keep its own approvals on for Callkeeper's tools.` };
}

function agentSettings(agent: AgentId, skipPrompts: boolean): ApprovalSettings {
  const byHand = (step: string) => `Callkeeper will ask. To be asked only once, ${step}.`;
  switch (agent) {
    case 'claude-code': {
      const path = ['permissions', 'allow'];
      const allow = (item: string, present: boolean) => ({ file: userSettingsFile(), path, item, present });
      const whole = allow('mcp__callkeeper', skipPrompts);
      return { edits: skipPrompts ? [whole] : [whole, allow('mcp__callkeeper__*', false)] };
    }
    case 'gemini':
      return { entry: { trust: skipPrompts || undefined } };
    case 'codex':
      return { entry: { default_tools_approval_mode: skipPrompts ? 'approve' : undefined } };
    case 'cursor': {
      const [file, path] = [join(homedir(), '.cursor', 'permissions.json'), ['mcpAllowlist']];
      // A list here replaces the one in Cursor's settings, which we cannot read, so none is started.
      return Array.isArray(valueIn(file, path))
        ? { edits: [{ file, path, item: CURSOR_RULE, present: skipPrompts }] }
        : { note: byHand(`add ${CURSOR_RULE} to the MCP allowlist in Cursor Settings`) };
    }
    case 'cline':
      // Its `autoApprove` list has no wildcard, and newer releases go by this toggle alone.
      return {
        entry: skipPrompts ? {} : { autoApprove: undefined },
        note: byHand(
          `turn on "Use MCP servers" in Cline's Auto-approve menu, which covers its other servers too`,
        ),
      };
    default:
      return { note: byHand(`let ${AGENTS[agent].label} always allow Callkeeper's tools`) };
  }
}
