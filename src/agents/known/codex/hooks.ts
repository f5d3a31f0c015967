// https://developers.openai.com/codex/hooks
import type { HookEvent, NativeCall, NativeEffect, NativeReport } from '../../../contracts/native';
import { asJson, asString, type Json } from '../../../json/values';
import { callOf, OWN_TOOL, placeOf, writeAnswer } from '../../hooks/claude-shape';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import { commandEffect, readEffect } from '../../hooks/effects';
import { effectFrom, exitReport, responseText } from '../../hooks/fields';
import { patchEffect } from '../../hooks/patch';
import { exitStatusIn, lookUp } from './transcript';

const DAY_SECONDS = 86_400;

/** Only the end of a turn needs it, and every hook would wait while it loads. */
const waking = () => import('./waking');

function effectOf(tool: string, args: Json): NativeEffect | undefined {
  switch (tool) {
    case 'Bash':
      // Its hooks say Bash whatever the shell is.
      return commandEffect(args.command);
    case 'apply_patch':
      return effectFrom(args.command, patchEffect);
    case 'view_image':
      return readEffect(args.path);
    default:
      return tool.startsWith('mcp__') && !OWN_TOOL.test(tool) ? { kind: 'other' } : undefined;
  }
}

function reportOf({ tool }: NativeCall, response: unknown): NativeReport {
  const text = responseText(response);
  // A command's response is its output alone, with no status.
  if (tool === 'Bash') return { status: 'ended', text };
  const hasFailed = tool === 'apply_patch' ? /^Exit code: [1-9]/.test(text) : asJson(response).isError;
  return { status: hasFailed ? 'failed' : 'succeeded', text };
}

function read(input: HookInput): HookEvent | undefined {
  const { payload } = input;
  const place = { ...placeOf(input), transcript: asString(payload.transcript_path) };
  const call = callOf(payload, effectOf);
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return { ...place, kind: 'session_start' };
    case 'PreToolUse':
      if (OWN_TOOL.test(String(payload.tool_name))) return { ...place, kind: 'own_tool' };
      return call && { ...place, kind: 'before', call };
    case 'PermissionRequest':
      return call && { ...place, kind: 'prompt', call };
    case 'PostToolUse':
      return call && { ...place, kind: 'after', call, report: reportOf(call, payload.tool_response) };
    case 'Stop':
      return { ...place, kind: 'turn_end' };
    case 'SessionEnd':
      return { ...place, kind: 'session_end' };
    default:
      return undefined;
  }
}

async function complete(event: HookEvent): Promise<HookEvent> {
  if (event.kind === 'turn_end')
    return { ...event, canWake: (await (await waking()).wakeableCodex()) !== undefined };
  const { transcript } = event;
  if (event.kind !== 'after' || event.call.tool !== 'Bash' || !event.call.id || !transcript) return event;
  const exitStatus = await exitStatusIn(transcript, event.call.id);
  return exitStatus === undefined ? event : { ...event, report: exitReport(exitStatus, event.report.text) };
}

export const codexHooks: HookDialect = {
  subscriptions: [
    // A command's events name the folder that it runs in, so only this one is sure to name the project.
    { event: 'SessionStart' },
    { event: 'PreToolUse' },
    { event: 'PermissionRequest' },
    { event: 'PostToolUse' },
    { event: 'Stop', wakes: true, timeoutSeconds: DAY_SECONDS },
    { event: 'SessionEnd', timeoutSeconds: 3 },
  ],
  timeoutSeconds: 600,
  // It takes `ask` for a hook that failed, and runs the call.
  abilities: {
    canAsk: false,
    promptsLeaveSandbox: true,
    contextIn: ['before', 'after', 'own_tool'],
  },
  read,
  complete,
  lookUp,
  async write(answer, event, input) {
    if (event?.kind !== 'turn_end' || !answer.context) return writeAnswer(answer, event, input);
    return (await waking()).wake(event.session, answer.context);
  },
};
