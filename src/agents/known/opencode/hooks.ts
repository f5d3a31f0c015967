// OpenCode has no hook programs. The plugin that setup installs sends these payloads, and acts on the answers.
import type { HookEvent, NativeCall, NativeEffect, NativeReport } from '../../../contracts/native';
import { asJson, asString, type Json } from '../../../json/values';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import * as effects from '../../hooks/effects';
import { effectFrom, exitReport, responseText } from '../../hooks/fields';
import { patchEffect } from '../../hooks/patch';

/** These only keep the agent's own books, or make other calls that have their own events. */
const PASSED_OVER = /^(todo(read|write)|task|skill|question|plan_(enter|exit)|batch|invalid|)$/;

function effectOf(tool: string, args: Json): NativeEffect | undefined {
  switch (tool) {
    case 'bash':
    case 'shell':
      return effects.commandEffect(args.command, args.workdir);
    case 'read':
      return effects.readEffect(args.filePath);
    case 'grep':
      return effects.searchEffect(args.path, args.include);
    case 'glob':
    case 'list':
      return effects.listEffect(args.path);
    case 'write':
    case 'multiedit':
      return effects.writeEffect(args.filePath, args.content);
    case 'edit':
      return effects.replaceEffect(args.filePath, args.oldString, args.newString, args.replaceAll);
    case 'apply_patch':
    case 'patch':
      return effectFrom(args.patchText, patchEffect);
    case 'webfetch':
    case 'websearch':
      return effects.fetchEffect(args.url ?? args.query);
    default:
      return PASSED_OVER.test(tool) ? undefined : { kind: 'other' };
  }
}

function reportOf({ effect }: NativeCall, result: Json): NativeReport {
  const text = asString(result.output) ?? responseText(result);
  if (effect.kind !== 'command') return { status: result.isError ? 'failed' : 'succeeded', text };
  const { exit } = asJson(result.metadata);
  if (typeof exit === 'number') return exitReport(exit, text);
  // It is null after a timeout, a signal or the user's Escape.
  return { status: exit === null ? 'interrupted' : 'ended', text };
}

function failureOf(error: unknown): NativeReport {
  const text = responseText(error);
  const wasRefused = /^The user (rejected permission|has specified a rule)/.test(text);
  return { status: wasRefused ? 'refused' : 'failed', text };
}

function read({ payload, cwd }: HookInput): HookEvent | undefined {
  const place = { session: asString(payload.sessionID) ?? '', folder: asString(payload.cwd) || cwd };
  const [tool, args] = [asString(payload.tool) ?? '', asJson(payload.args)];
  const isOwnTool = tool.startsWith('callkeeper_');
  const effect = isOwnTool ? undefined : effectOf(tool, args);
  // A server's tool is named `server_tool`.
  const alias = effect?.kind === 'other' ? `mcp_${tool}` : undefined;
  const call = effect && { id: asString(payload.callID), tool, alias, arguments: args, effect };
  switch (payload.event) {
    case 'tool.execute.before':
      return isOwnTool ? { ...place, kind: 'own_tool' } : call && { ...place, kind: 'before', call };
    case 'tool.execute.after':
      return call && { ...place, kind: 'after', call, report: reportOf(call, asJson(payload.result)) };
    case 'tool.error':
      return call && { ...place, kind: 'after', call, report: failureOf(payload.error) };
    case 'session.idle':
      return { ...place, kind: 'turn_end' };
    default:
      return undefined;
  }
}

export const opencodeHooks: HookDialect = {
  subscriptions: [{ event: 'tool.execute.before' }, { event: 'tool.execute.after' }],
  timeoutSeconds: 600,
  abilities: { canAsk: false, contextIn: ['after'] },
  read,
  write({ decision, reason = 'Callkeeper denied this call.', context }) {
    if (decision === 'deny') return { json: { deny: reason } };
    return context ? { json: { context } } : {};
  },
};
