import type { Result } from '@modelcontextprotocol/server';
import { quirksOf } from '../agents/known';
import { withNote } from '../contracts/results';
import type { ToolResult } from '../contracts/tool';
import { INSTRUCTIONS } from '../mcp/protocol';
import { firstBytes } from '../text/byte-cuts';
import type { AgentSession } from './agent-session';
import type { HostParts } from './parts';

const MORE = "Other helpers' instructions come with the first result of one of their tools.";

/** Ours, and then each helper's that is known by now and that this client would show whole, and only once. */
export function withInstructions(
  handshake: Result,
  clientName: unknown,
  parts: HostParts,
  session: AgentSession,
): Result {
  const room = (quirksOf(clientName)?.instructionCharacters ?? Infinity) - `\n\n${MORE}`.length;
  let instructions: string = INSTRUCTIONS;
  let isWhole = true;
  for (const helper of Object.keys(parts.config().mcpServers)) {
    const text = session.sees(helper) && parts.helpers.instructions(helper);
    if (!text) continue;
    const section = session.helper === undefined ? attributed(helper, text) : text;
    const longer = `${instructions}\n\n${section}`;
    if (longer.length <= room) instructions = longer;
    else isWhole = false;
  }
  return { ...handshake, instructions: isWhole ? instructions : `${instructions}\n\n${MORE}` };
}

/**
 * An agent's handshake may lack a helper's instructions: they did not fit, the helper had never run, or
 * `connect` answered in place of a host. So its first result from that helper has them. A client that we
 * do not know may be a program that parses the result, and gets nothing added.
 */
export function withFirstInstructions(
  result: ToolResult,
  helper: string,
  parts: HostParts,
  session: AgentSession,
): ToolResult {
  const text = parts.helpers.instructions(helper);
  if (!text || session.instructedBy.has(helper) || !quirksOf(session.clientName)) return result;
  session.instructedBy.add(helper);
  const bounded = firstBytes(text, parts.config().output.resultTextBytes);
  return withNote(result, `[${attributed(helper, bounded)}\nThe result of your call follows.]`);
}

const attributed = (helper: string, text: string) => `The helper "${helper}" says of its tools:\n${text}`;
