// https://geminicli.com/docs/hooks/reference
import type { HookEvent, NativeEffect, NativeReport } from '../../../contracts/native';
import { asJson, asString, type Json } from '../../../json/values';
import { callOf, placeOf } from '../../hooks/claude-shape';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import * as effects from '../../hooks/effects';
import { exitReport, responseText } from '../../hooks/fields';

const SHELL = 'run_shell_command';

function effectOf(tool: string, args: Json): NativeEffect | undefined {
  switch (tool) {
    case SHELL:
      return effects.commandEffect(args.command, args.dir_path);
    case 'read_file':
      return effects.readEffect(args.file_path);
    case 'read_many_files':
      return effects.readManyEffect(args.include);
    case 'grep_search':
    case 'search_file_content':
      return effects.searchEffect(args.dir_path, args.include_pattern);
    case 'glob':
    case 'list_directory':
      return effects.listEffect(args.dir_path);
    case 'write_file':
      return effects.writeEffect(args.file_path, args.content);
    case 'replace':
      return effects.replaceEffect(args.file_path, args.old_string, args.new_string, args.allow_multiple);
    case 'web_fetch':
    case 'google_web_search':
      return effects.fetchEffect(args.url ?? args.prompt ?? args.query);
    default:
      return tool.startsWith('mcp_') ? { kind: 'other' } : undefined;
  }
}

/** The lines that Gemini CLI puts after a command's output. It leaves out an exit code of 0. */
const TRAILER =
  /(?:\nExit Code: (-?\d+))?(\nSignal: \w+)?(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+$/;

function commandReport(text: string, shownOutput: unknown): NativeReport {
  if (text.startsWith('Command moved to background')) return { status: 'background', text };
  if (/^Command was (automatically )?cancelled/.test(text)) return { status: 'interrupted', text };
  // The output's own last line may look like an exit code, so the output that the user saw is skipped.
  const output = `Output: ${asString(shownOutput) ?? ''}`;
  const trailer = TRAILER.exec(text.startsWith(`${output}\n`) ? text.slice(output.length) : text);
  if (!trailer) return { status: 'ended', text };
  const [, code = '0', signal] = trailer;
  return signal ? { status: 'failed', text } : exitReport(Number(code), text);
}

function reportOf(tool: string, { llmContent, returnDisplay, error }: Json): NativeReport {
  const text = responseText(llmContent).replace(/^<untrusted_context>\n([^]*)\n<\/untrusted_context>$/, '$1');
  const report = tool === SHELL ? commandReport(text, returnDisplay) : { status: 'succeeded' as const, text };
  if (!error || report.status === 'failed') return report;
  return { status: 'failed', text: asString(asJson(error).message) ?? text };
}

function read(input: HookInput): HookEvent | undefined {
  const { payload } = input;
  const place = placeOf(input);
  const server = asString(asJson(payload.mcp_context).server_name);
  const isOwnTool = server
    ? server === 'callkeeper'
    : String(payload.tool_name).startsWith('mcp_callkeeper_');
  const call = isOwnTool ? undefined : callOf(payload, effectOf);
  switch (payload.hook_event_name) {
    case 'BeforeTool':
      return isOwnTool ? { ...place, kind: 'own_tool' } : call && { ...place, kind: 'before', call };
    case 'AfterTool':
      return (
        call && { ...place, kind: 'after', call, report: reportOf(call.tool, asJson(payload.tool_response)) }
      );
    case 'AfterAgent':
      return { ...place, kind: 'turn_end' };
    case 'SessionEnd':
      return { ...place, kind: 'session_end' };
    default:
      return undefined;
  }
}

export const geminiHooks: HookDialect = {
  subscriptions: [
    { event: 'BeforeTool' },
    { event: 'AfterTool' },
    { event: 'AfterAgent' },
    { event: 'SessionEnd', timeoutSeconds: 3 },
  ],
  timeoutSeconds: 600,
  // Its `ask` overrides its own policy, so the user could approve what that policy denies.
  abilities: { canAsk: false, contextIn: ['after'] },
  read,
  write({ decision, reason, context }) {
    if (decision === 'deny') return { json: { decision, reason } };
    if (!context) return {};
    return { json: { hookSpecificOutput: { hookEventName: 'AfterTool', additionalContext: context } } };
  },
};
