// https://cursor.com/docs/hooks
import type { HookEvent, NativeCall, NativeEffect, NativeReport } from '../../../contracts/native';
import { asJson, asString, asStrings, tryParseJson, type Json } from '../../../json/values';
import { callOf } from '../../hooks/claude-shape';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import * as effects from '../../hooks/effects';
import { exitReport, responseText } from '../../hooks/fields';

/** Cursor sends some objects as JSON text. */
const jsonIn = (value: unknown) => asJson(typeof value === 'string' ? tryParseJson(value) : value);

function effectOf(tool: string, args: Json): NativeEffect | undefined {
  const path = args.file_path ?? args.path;
  switch (tool) {
    case 'Shell':
      return effects.commandEffect(args.command, args.working_directory ?? args.cwd);
    case 'Read':
      return effects.readEffect(path);
    case 'Grep':
      return effects.searchEffect(path, args.glob);
    case 'Write':
    case 'Edit':
    case 'StrReplace':
    case 'Delete':
      return args.old_string
        ? effects.replaceEffect(path, args.old_string, args.new_string, args.replace_all)
        : effects.writeEffect(path, args.content ?? args.contents);
    case 'WebFetch':
    case 'WebSearch':
      return effects.fetchEffect(args.url ?? args.search_term);
    default:
      // An MCP tool is named here without its server. Its call is read from the two MCP events.
      return undefined;
  }
}

/** Undefined for Callkeeper's own tools, and if no server is named, since it might then be Callkeeper. */
function serverCallOf({
  mcp_server_name: server,
  tool_name: tool,
  tool_input: input,
}: Json): NativeCall | undefined {
  if (typeof server !== 'string' || typeof tool !== 'string' || server === 'callkeeper') return undefined;
  return { tool: `mcp__${server}__${tool}`, arguments: jsonIn(input), effect: { kind: 'other' } };
}

function serverReportOf(result: Json): NativeReport {
  return { status: result.isError === true ? 'failed' : 'succeeded', text: responseText(result) };
}

function successOf({ effect }: NativeCall, output: unknown): NativeReport {
  const fields = jsonIn(output);
  if (effect.kind !== 'command') return { status: 'succeeded', text: responseText(output) };
  const streams = asStrings([fields.output, fields.stdout, fields.stderr]);
  const text = streams.length > 0 ? streams.filter(Boolean).join('\n') : responseText(output);
  return typeof fields.exitCode === 'number' ? exitReport(fields.exitCode, text) : { status: 'ended', text };
}

function failureOf({
  error_message: message,
  failure_type: type,
  is_interrupt: wasStopped,
}: Json): NativeReport {
  const status = type === 'permission_denied' ? 'refused' : wasStopped === true ? 'interrupted' : 'failed';
  return { status, text: responseText(message) };
}

/** On Windows, a root is written as a URI's path: `/c:/project`. */
function projectFolder({ payload, env }: HookInput): string | undefined {
  return asStrings(payload.workspace_roots)[0]?.replace(/^\/(?=[a-z]:)/i, '') ?? env.CURSOR_PROJECT_DIR;
}

function read(input: HookInput): HookEvent | undefined {
  const { payload } = input;
  // A user's hooks run in ~/.cursor, and a payload's `cwd` can be empty.
  const folder = asString(payload.cwd) || (projectFolder(input) ?? input.cwd);
  const place = { session: asString(payload.conversation_id ?? payload.session_id) ?? '', folder };
  const isServerEvent = asString(payload.hook_event_name)?.endsWith('MCPExecution');
  const call = isServerEvent ? serverCallOf(payload) : callOf(payload, effectOf);
  switch (payload.hook_event_name) {
    case 'preToolUse':
    case 'beforeMCPExecution':
      return call && { ...place, kind: 'before', call };
    case 'postToolUse':
      return call && { ...place, kind: 'after', call, report: successOf(call, payload.tool_output) };
    case 'postToolUseFailure':
      return call && { ...place, kind: 'after', call, report: failureOf(payload) };
    case 'afterMCPExecution':
      return call && { ...place, kind: 'after', call, report: serverReportOf(jsonIn(payload.result_json)) };
    case 'stop':
      return { ...place, kind: 'turn_end' };
    case 'sessionEnd':
      return { ...place, kind: 'session_end' };
    default:
      return undefined;
  }
}

export const cursorHooks: HookDialect = {
  subscriptions: [
    { event: 'preToolUse' },
    { event: 'postToolUse' },
    { event: 'postToolUseFailure' },
    { event: 'beforeMCPExecution' },
    { event: 'afterMCPExecution' },
    { event: 'stop' },
    { event: 'sessionEnd', timeoutSeconds: 3 },
  ],
  timeoutSeconds: 600,
  // It accepts `ask` from `preToolUse`, and runs the call without asking.
  abilities: { canAsk: false, savesInEditor: true, contextIn: ['after'] },
  read,
  projectFolder,
  write({ decision, reason, context }) {
    if (decision === 'deny')
      return { json: { permission: 'deny', user_message: reason, agent_message: reason } };
    return context ? { json: { additional_context: context } } : {};
  },
};
