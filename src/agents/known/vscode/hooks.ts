// https://code.visualstudio.com/docs/agents/reference/hooks-reference
import type { HookEvent, NativeCall, NativeEffect, NativeReport } from '../../../contracts/native';
import { asJson, asString, asStrings, type Json } from '../../../json/values';
import { callOf, placeOf, writeAnswer } from '../../hooks/claude-shape';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import * as effects from '../../hooks/effects';
import { effectFrom, exitReport, NOT_UNDERSTOOD, responseText } from '../../hooks/fields';
import { patchEffect } from '../../hooks/patch';

function replacementEffect(edit: unknown): NativeEffect {
  const { filePath, oldString, newString } = asJson(edit);
  return effects.replaceEffect(filePath, oldString, newString);
}

function joined(edits: readonly NativeEffect[]): NativeEffect {
  const files = edits.flatMap((edit) => (edit.kind === 'edit' ? edit.files : []));
  return files.length > 0 ? { kind: 'edit', files } : NOT_UNDERSTOOD;
}

/** The names in camel case are those of its documentation's examples, and the others those of its source. */
function effectOf(tool: string, args: Json): NativeEffect | undefined {
  switch (tool) {
    case 'run_in_terminal':
    case 'send_to_terminal':
    case 'runTerminalCommand':
      return effects.commandEffect(args.command);
    case 'create_and_run_task': {
      const { command, args: words } = asJson(args.task);
      return effects.commandEffect(asStrings([command, words].flat()).join(' '), args.workspaceFolder);
    }
    case 'read_file':
    case 'view_image':
      return effects.readEffect(args.filePath);
    case 'grep_search':
      return effects.searchEffect('.', args.includePattern);
    case 'file_search':
    case 'list_dir':
      return effects.listEffect(args.path);
    case 'create_file':
    case 'createFile':
    case 'insert_edit_into_file':
    case 'edit_notebook_file':
      return effects.writeEffect(args.filePath ?? args.path, args.content);
    case 'editFiles':
      return joined(asStrings(args.files).map((path) => effects.writeEffect(path)));
    case 'replace_string_in_file':
      return replacementEffect(args);
    case 'multi_replace_string_in_file':
      return joined([args.replacements].flat().map(replacementEffect));
    case 'apply_patch':
      return effectFrom(args.input, patchEffect);
    case 'fetch_webpage':
      return effects.fetchEffect(args.urls);
    default:
      return /^(mcp_(?!callkeeper_)|run_task$|run_notebook_cell$)/.test(tool) ? { kind: 'other' } : undefined;
  }
}

/** A response is only text, also that of a command or an edit that failed. */
function reportOf({ effect, arguments: args }: NativeCall, text: string): NativeReport {
  if (effect.kind === 'edit') return { status: /\bsuccessfully\b/.test(text) ? 'succeeded' : 'ended', text };
  if (effect.kind !== 'command') return { status: effect.kind === 'other' ? 'ended' : 'succeeded', text };
  if (args.isBackground === true || /^Note: .* moved to the background/m.test(text))
    return { status: 'background', text };
  // It names no status after a success, nor after anything in a terminal that has no shell integration.
  const code = /Command exited with code ([1-9]\d*)\s*$/.exec(text)?.[1];
  return code === undefined ? { status: 'ended', text } : exitReport(Number(code), text);
}

function read(input: HookInput): HookEvent | undefined {
  const { payload } = input;
  // Copilot CLI runs these hooks too, beside its own. Its tools have other names, and its Stop has a reason.
  if (payload.stop_reason !== undefined) return undefined;
  const place = { ...placeOf(input), session: asString(payload.session_id ?? payload.sessionId) ?? '' };
  const call = callOf(payload, effectOf);
  switch (payload.hook_event_name ?? payload.hookEventName) {
    case 'PreToolUse':
      if (String(payload.tool_name).startsWith('mcp_callkeeper_')) return { ...place, kind: 'own_tool' };
      return call && { ...place, kind: 'before', call };
    case 'PostToolUse':
      return (
        call && { ...place, kind: 'after', call, report: reportOf(call, responseText(payload.tool_response)) }
      );
    case 'Stop':
      return { ...place, kind: 'turn_end' };
    default:
      return undefined;
  }
}

export const vscodeHooks: HookDialect = {
  subscriptions: [{ event: 'PreToolUse' }, { event: 'PostToolUse' }, { event: 'Stop' }],
  timeoutSeconds: 600,
  abilities: {
    canAsk: true,
    allowsBefore: true,
    savesInEditor: true,
    contextIn: ['before', 'after', 'own_tool'],
  },
  read,
  write(answer, event, input) {
    const name = input.payload.hook_event_name ?? input.payload.hookEventName;
    return writeAnswer(answer, event, { ...input, payload: { hook_event_name: name } });
  },
};
