// No hook fires when the user says no at Claude Code's own prompt, or presses Escape. Only its transcript tells.
import type { NativeReport } from '../../../contracts/native';
import { orNothing } from '../../../errors/caught';
import { asJson, tryParseJson, type Json } from '../../../json/values';
import { lastLines } from '../../hooks/last-lines';

function isResultOf({ message }: Json, callId: string): boolean {
  const { content } = asJson(message);
  return Array.isArray(content) && content.some((block) => asJson(block).tool_use_id === callId);
}

/** Undefined if the transcript does not have it: Claude Code does not promise to keep its format. */
export function lookUp(transcript: string, callId: string): NativeReport | undefined {
  const result = (orNothing(() => lastLines(transcript)) ?? [])
    .filter((line) => line.includes(callId))
    .map((line) => asJson(tryParseJson(line)))
    .findLast((entry) => isResultOf(entry, callId));
  if (result?.toolDenialByPerson === true && result.toolDenialBeforeRun === true)
    return { status: 'refused', text: "It was declined at Claude Code's own prompt." };
  return result?.toolCallEnded === 'stopped_during_run' ? { status: 'interrupted', text: '' } : undefined;
}
