// The hook format that Claude Code began, and that Codex and VS Code's chat follow.
import type { HookAnswer, HookEvent, NativeCall, NativeEffect } from '../../contracts/native';
import { asJson, asString, type Json } from '../../json/values';
import type { HookInput, HookOutput } from './dialect';

/** Setup names Callkeeper's server `callkeeper`. */
export const OWN_TOOL = /^mcp__callkeeper__/;

export function placeOf({ payload, cwd }: HookInput): Pick<HookEvent, 'session' | 'folder'> {
  return { session: asString(payload.session_id) ?? '', folder: asString(payload.cwd) || cwd };
}

/** Undefined if `effectOf` passes the tool over. */
export function callOf(
  payload: Json,
  effectOf: (tool: string, args: Json) => NativeEffect | undefined,
): NativeCall | undefined {
  const tool = asString(payload.tool_name) ?? '';
  const args = asJson(payload.tool_input);
  const effect = effectOf(tool, args);
  const [id, actor] = [asString(payload.tool_use_id), asString(payload.agent_id)];
  return effect && { id, actor, tool, arguments: args, effect };
}

export function writeAnswer(answer: HookAnswer, event: HookEvent | undefined, input: HookInput): HookOutput {
  const { decision, reason, context } = answer;
  if (!decision && !context) return {};
  const fields =
    event?.kind === 'prompt'
      ? { decision: { behavior: decision, message: decision === 'deny' ? reason : undefined } }
      : { permissionDecision: decision, permissionDecisionReason: reason, additionalContext: context };
  return { json: { hookSpecificOutput: { hookEventName: input.payload.hook_event_name, ...fields } } };
}
