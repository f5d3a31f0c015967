// https://docs.github.com/en/copilot/reference/hooks-reference
import type { HookEvent, NativeCall, NativeEffect, NativeReport } from '../../../contracts/native';
import { asString, asStrings, isJson, tryParseJson, type Json } from '../../../json/values';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import * as effects from '../../hooks/effects';
import { effectFrom, exitReport, responseText } from '../../hooks/fields';
import { patchEffect } from '../../hooks/patch';

function effectOf(tool: string, args: Json): NativeEffect | undefined {
  const [folder, ...moreFolders] = asStrings([args.paths ?? args.path].flat());
  switch (tool === 'str_replace_editor' ? args.command : tool) {
    case 'bash':
    case 'powershell':
      return effects.commandEffect(args.command, undefined, tool === 'powershell');
    case 'view':
      return effects.readEffect(args.path);
    case 'grep':
    case 'rg':
      return moreFolders.length > 0
        ? effects.readManyEffect(args.paths)
        : effects.searchEffect(folder, args.glob);
    case 'glob':
      return effects.listEffect(folder);
    case 'create':
    case 'insert':
      return effects.writeEffect(args.path, args.file_text);
    case 'edit':
    case 'str_replace':
      return effects.replaceEffect(args.path, args.old_str, args.new_str);
    case 'apply_patch':
      return effectFrom(args.input ?? args.patch, patchEffect);
    case 'web_fetch':
    case 'web_search':
      return effects.fetchEffect(args.url ?? args.query);
    default:
      // An MCP tool is named server-tool.
      return tool.includes('-') ? { kind: 'other' } : undefined;
  }
}

function callOf(tool: string, given: unknown): NativeCall | undefined {
  // Some releases send the arguments as JSON text, and a patch comes as plain text.
  const parsed = typeof given === 'string' ? tryParseJson(given) : given;
  const args = isJson(parsed) ? parsed : { input: given };
  const effect = effectOf(tool, args);
  return effect && { tool, arguments: args, effect };
}

function reportOf({ effect }: NativeCall, { resultType, textResultForLlm }: Json): NativeReport {
  const text = responseText(textResultForLlm);
  if (resultType === 'denied' || resultType === 'rejected') return { status: 'refused', text };
  if (resultType !== 'success') return { status: 'failed', text };
  if (effect.kind !== 'command') return { status: 'succeeded', text };
  // A command is a "success" whatever its exit status. Only the last line tells how it went.
  const lastLine = text.trimEnd().split('\n').at(-1) ?? '';
  const code = /^<[^<]*with exit code (-?\d+)>$/.exec(lastLine)?.[1];
  if (code !== undefined) return exitReport(Number(code), text);
  return { status: /^<command .*(background|still running)/.test(lastLine) ? 'background' : 'ended', text };
}

/** Its payloads do not name their event, so each is known by its fields. */
function read({ payload, cwd }: HookInput): HookEvent | undefined {
  // VS Code's chat runs these hooks too, and its payloads do name their event.
  if (payload.hook_event_name ?? payload.hookEventName) return undefined;
  const place = { session: asString(payload.sessionId) ?? '', folder: asString(payload.cwd) || cwd };
  const tool = asString(payload.toolName);
  if (tool === undefined) {
    if (payload.stopReason) return { ...place, kind: 'turn_end' };
    return payload.reason ? { ...place, kind: 'session_end' } : undefined;
  }
  const isOver = payload.toolResult !== undefined || payload.error !== undefined;
  if (tool.startsWith('callkeeper-')) return isOver ? undefined : { ...place, kind: 'own_tool' };
  const call = callOf(tool, payload.toolArgs);
  if (!call || !isOver) return call && { ...place, kind: 'before', call };
  const result = isJson(payload.toolResult) ? payload.toolResult : { textResultForLlm: payload.error };
  return { ...place, kind: 'after', call, report: reportOf(call, result) };
}

export const copilotHooks: HookDialect = {
  // Not `permissionRequest`: it fires before Copilot's own rules are read, also for calls that they would
  // allow or deny. To answer it would add questions, and lift those denials.
  subscriptions: [
    { event: 'preToolUse' },
    { event: 'postToolUse' },
    { event: 'postToolUseFailure' },
    { event: 'agentStop' },
    { event: 'sessionEnd', timeoutSeconds: 3 },
  ],
  timeoutSeconds: 600,
  // A hook's decision takes the place of those rules: `allow` runs what `--deny-tool` forbids.
  abilities: { canAsk: false, contextIn: ['after'] },
  read,
  write({ decision, reason, context }) {
    if (decision === 'deny')
      return { json: { permissionDecision: decision, permissionDecisionReason: reason } };
    return context ? { json: { additionalContext: context } } : {};
  },
};
