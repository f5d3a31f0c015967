// https://docs.cline.bot/customization/hooks
import { isInside } from '../../../fs/paths';
import type { HookEvent, NativeCall } from '../../../contracts/native';
import { asJson, asString, asStrings, isJson, tryParseJson, type Json } from '../../../json/values';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import { effectOf, reportOf } from './native-tools';

/** The extension sends only `parameters`, where a list is JSON text. */
function parsedParameters(parameters: unknown): Json {
  const entries = Object.entries(asJson(parameters)).map(([name, value]): [string, unknown] => {
    const isList = /^(commands|files|file_paths|paths|requests)$/.test(name) && typeof value === 'string';
    return [name, isList ? (tryParseJson(value) ?? value) : value];
  });
  return Object.fromEntries(entries);
}

function placeOf({ payload, cwd }: HookInput): Pick<HookEvent, 'session' | 'folder'> {
  const roots = asStrings(payload.workspaceRoots);
  const isInRoot = roots.some((root) => isInside(root, cwd));
  const session = asString(asJson(payload.sessionContext).rootSessionId ?? payload.taskId) ?? '';
  return { session, folder: isInRoot ? cwd : (roots[0] ?? cwd) };
}

function read(input: HookInput): HookEvent | undefined {
  const { payload } = input;
  const place = placeOf(input);
  const actor = payload.parent_agent_id ? asString(payload.agent_id) : undefined;
  if (/^(agent_(end|abort|error)|Task(Complete|Cancel|Error))$/.test(String(payload.hookName)))
    return actor ? { ...place, kind: 'calls_over', actor } : { ...place, kind: 'turn_end' };

  const exact = asJson(payload.tool_call ?? payload.tool_result);
  const summary = asJson(payload.preToolUse ?? payload.postToolUse);
  const isOver = (payload.tool_result ?? payload.postToolUse) !== undefined;
  const tool = asString(exact.name ?? summary.toolName) ?? '';
  const given = exact.input ?? parsedParameters(summary.parameters);
  const args = isJson(given) ? given : { input: given };
  if (tool.startsWith('callkeeper__') || (tool === 'use_mcp_tool' && args.server_name === 'callkeeper'))
    return isOver ? undefined : { ...place, kind: 'own_tool' };

  const effect = effectOf(tool, args);
  if (!effect) return undefined;
  const alias =
    tool === 'use_mcp_tool' ? `mcp__${String(args.server_name)}__${String(args.tool_name)}` : undefined;
  const call: NativeCall = { id: asString(exact.id), actor, tool, alias, arguments: args, effect };
  if (!isOver) return { ...place, kind: 'before', call };
  const output = exact.output ?? exact.error ?? summary.result;
  const hasFailed = summary.success === false || Boolean(exact.error);
  return { ...place, kind: 'after', call, report: reportOf(call, output, hasFailed) };
}

export const clineHooks: HookDialect = {
  subscriptions: [
    { event: 'PreToolUse' },
    { event: 'PostToolUse' },
    { event: 'TaskComplete' },
    { event: 'TaskCancel' },
  ],
  // It cannot be set. The command line waits 120 s, and the extension only this long.
  timeoutSeconds: 30,
  abilities: { canAsk: false, savesInEditor: true, contextIn: ['before', 'after', 'own_tool'] },
  read,
  write({ decision, reason, context }) {
    // `cancel` ends the whole run, but nothing else stops a call for certain: another hook can undo a
    // change to its input.
    if (decision === 'deny') return { json: { cancel: true, errorMessage: reason } };
    return context ? { json: { cancel: false, contextModification: context } } : {};
  },
};
