// https://code.claude.com/docs/en/hooks
import type { HookEvent } from '../../../contracts/native';
import { asJson, asString } from '../../../json/values';
import { callOf, OWN_TOOL, placeOf, writeAnswer } from '../../hooks/claude-shape';
import type { HookDialect, HookInput } from '../../hooks/dialect';
import { batchReports, effectOf, failureOf, successOf, taskReports } from './native-tools';
import { lookUp } from './transcript';

/** A hook that exits with this status wakes the agent, which reads its stderr. */
const WAKE = 2;
const DAY_SECONDS = 86_400;

function read(input: HookInput): HookEvent | undefined {
  const { payload } = input;
  // Cursor, VS Code's chat and Copilot CLI can run these hooks too, beside their own. Only they send these.
  if (payload.cursor_version !== undefined || payload.timestamp !== undefined) return undefined;
  const place = { ...placeOf(input), transcript: asString(payload.transcript_path) };
  const call = callOf(payload, effectOf);
  const actor = asString(payload.agent_id);
  switch (payload.hook_event_name) {
    case 'PreToolUse':
      if (OWN_TOOL.test(String(payload.tool_name)) && !actor) return { ...place, kind: 'own_tool' };
      return call && { ...place, kind: 'before', call };
    case 'PermissionRequest': {
      const changes = call?.effect.kind === 'edit' || call?.effect.kind === 'command';
      const why = changes && payload.permission_mode === 'plan' ? 'Claude Code is in plan mode.' : undefined;
      return call && { ...place, kind: 'prompt', call, why };
    }
    case 'PostToolUse':
      return call && { ...place, kind: 'after', call, report: successOf(call.tool, payload.tool_response) };
    case 'PostToolUseFailure':
      return call && { ...place, kind: 'after', call, report: failureOf(payload) };
    case 'PostToolBatch':
      return { ...place, kind: 'calls_over', actor, reports: batchReports(payload.tool_calls) };
    case 'UserPromptSubmit':
      return { ...place, kind: 'calls_over', actor, reports: taskReports(asString(payload.prompt) ?? '') };
    case 'Stop': {
      const { background_tasks: running } = payload;
      const tasks = Array.isArray(running) ? running.map((task) => String(asJson(task).id)) : undefined;
      // A plain `claude -p` waits for this hook, and a job that never ends would keep it from exiting.
      const needsArgument = input.env.CLAUDE_CODE_ENTRYPOINT === 'sdk-cli' ? '--input-format' : undefined;
      return { ...place, kind: 'turn_end', canWake: true, needsArgument, tasks };
    }
    case 'SessionEnd':
      return { ...place, kind: 'session_end' };
    default:
      return undefined;
  }
}

export const claudeCodeHooks: HookDialect = {
  subscriptions: [
    { event: 'PreToolUse' },
    { event: 'PermissionRequest' },
    { event: 'PostToolUse' },
    { event: 'PostToolUseFailure' },
    { event: 'PostToolBatch' },
    { event: 'UserPromptSubmit' },
    { event: 'Stop', wakes: true, timeoutSeconds: DAY_SECONDS },
    { event: 'SessionEnd', timeoutSeconds: 3 },
  ],
  timeoutSeconds: 600,
  abilities: { canAsk: true, contextIn: ['before', 'after', 'own_tool', 'calls_over'] },
  read,
  lookUp,
  projectFolder: ({ env }) => env.CLAUDE_PROJECT_DIR || undefined,
  write: (answer, event, input) =>
    event?.kind === 'turn_end' && answer.context
      ? { stderr: answer.context, exitStatus: WAKE }
      : writeAnswer(answer, event, input),
};
