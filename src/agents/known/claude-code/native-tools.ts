// What Claude Code's own tools do, and how it says that they ended.
import type { NativeEffect, NativeReplacement, NativeReport } from '../../../contracts/native';
import { asJson, asString, type Json } from '../../../json/values';
import { OWN_TOOL } from '../../hooks/claude-shape';
import { fetchEffect, listEffect, readEffect, searchEffect, writeEffect } from '../../hooks/effects';
import { effectFrom, responseText } from '../../hooks/fields';

const SHELLS = ['Bash', 'PowerShell'];

function replacementOf(edit: unknown): NativeReplacement {
  const { old_string: old, new_string: fresh, replace_all: all } = asJson(edit);
  return { old: asString(old) ?? '', new: asString(fresh) ?? '', all: all === true };
}

/** Undefined for Callkeeper's tools, and for those that only keep the agent's own books. */
export function effectOf(tool: string, args: Json): NativeEffect | undefined {
  switch (tool) {
    case 'Bash':
    case 'PowerShell':
    case 'Monitor':
      return effectFrom(args.command, (command) => ({
        kind: 'command',
        command,
        isPowerShell: tool === 'PowerShell',
        ...(args.dangerouslyDisableSandbox ? { leavesSandbox: true } : {}),
      }));
    case 'Read':
      return readEffect(args.file_path);
    case 'Grep':
      return searchEffect(args.path, args.glob);
    case 'Glob':
    case 'LS':
      return listEffect(args.path);
    case 'Write':
      return writeEffect(args.file_path, asString(args.content) ?? '');
    case 'Edit':
    case 'MultiEdit': {
      const replacements = (Array.isArray(args.edits) ? args.edits : [args]).map(replacementOf);
      return effectFrom(args.file_path, (path) => ({ kind: 'edit', files: [{ path, replacements }] }));
    }
    case 'NotebookEdit':
      return writeEffect(args.notebook_path);
    case 'WebFetch':
    case 'WebSearch':
      return fetchEffect(args.url ?? args.query);
    default:
      return tool.startsWith('mcp__') && !OWN_TOOL.test(tool) ? { kind: 'other' } : undefined;
  }
}

export function successOf(tool: string, response: unknown): NativeReport {
  const fields = asJson(response);
  if (tool === 'Monitor') return { status: 'background', text: responseText(response) };
  if (!SHELLS.includes(tool)) {
    // An edit's response repeats the whole file as it was, and an image's holds the image.
    const { originalFile, file, ...rest } = fields;
    const isTrimmed = originalFile !== undefined || file !== undefined;
    const text = asString(asJson(file).content) ?? responseText(isTrimmed ? rest : response);
    return { status: 'succeeded', text };
  }
  const text = asString(response) ?? [fields.stdout, fields.stderr].filter(asString).join('\n');
  const task = asString(fields.backgroundTaskId);
  if (task) return { status: 'background', text, task };
  if (fields.interrupted === true) return { status: 'interrupted', text };
  // It takes some other statuses for success, such as grep's 1, and then names only their meaning.
  return { status: 'succeeded', text, exitStatus: fields.returnCodeInterpretation ? undefined : 0 };
}

export function failureOf({ tool_name: tool, error, is_interrupt: wasInterrupted }: Json): NativeReport {
  const text = responseText(error);
  const status = SHELLS.includes(String(tool)) ? /^Exit code (\d+)/.exec(text)?.[1] : undefined;
  const exitStatus = status === undefined ? undefined : Number(status);
  return { status: wasInterrupted === true ? 'interrupted' : 'failed', text, exitStatus };
}

const REFUSAL_CHARACTERS = 1000;
/** The user said no at Claude Code's own prompt, and added what to do instead. */
const DECLINED = /^The user doesn't want to proceed with this tool use\..*To tell you how to proceed/;

/** A batch lists every call, also one that was refused and so had no after-event. */
export function batchReports(calls: unknown): Record<string, NativeReport> {
  const entries = (Array.isArray(calls) ? calls : []).map(asJson).map((call): [string, NativeReport] => {
    const text = responseText(call.tool_response).slice(0, REFUSAL_CHARACTERS);
    const { task_id: task, shell_id: shell } = asJson(call.tool_input);
    const stopped = /^(TaskStop|KillShell)$/.test(String(call.tool_name)) && asString(task ?? shell);
    return stopped
      ? [stopped, { status: 'interrupted', text }]
      : [String(call.tool_use_id), { status: DECLINED.test(text) ? 'refused' : 'unreported', text }];
  });
  return Object.fromEntries(entries);
}

/** The end of a background command comes as a prompt that Claude Code writes itself. */
export function taskReports(prompt: string): Record<string, NativeReport> {
  const notices = prompt.startsWith('<task-notification>') ? prompt.split('<task-notification>') : [];
  const entries = notices.flatMap((notice): [string, NativeReport][] => {
    const field = (name: string) => new RegExp(`<${name}>([^]*?)</${name}>`).exec(notice)?.[1];
    const [task, state, text = ''] = ['task-id', 'status', 'summary'].map(field);
    if (task === undefined || state === undefined) return [];
    const code = /exit code (\d+)\)?$/.exec(text)?.[1];
    const status = state === 'completed' ? 'succeeded' : state === 'failed' ? 'failed' : 'interrupted';
    return [[task, { status, text, exitStatus: code === undefined ? undefined : Number(code) }]];
  });
  return Object.fromEntries(entries);
}
