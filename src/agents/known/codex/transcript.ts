// Codex's hooks give a command's output without its exit status. The transcript that they name has both.
import { setTimeout as delay } from 'node:timers/promises';
import type { NativeReport } from '../../../contracts/native';
import { orNothing } from '../../../errors/caught';
import { asJson, asString, tryParseJson, type Json } from '../../../json/values';
import { exitReport } from '../../hooks/fields';
import { lastLines } from '../../hooks/last-lines';

/** Codex queues the entry before it runs the hook, and writes it from another thread. */
const WAIT_MS = 2000;
const RETRY_MS = 20;

const entryOf = (line = '') => asJson(tryParseJson(line));

function commandIn(lines: readonly string[], id: string): Json | undefined {
  return lines
    .filter((line) => line.includes(id))
    .map((line) => asJson(entryOf(line).payload))
    .flatMap(({ type, item }) => (type === 'item_completed' ? [asJson(item)] : []))
    .findLast((item) => item.type === 'CommandExecution' && item.id === id);
}

/** What the model is told when a command outlasts its call. */
const RUNS_ON = /<command_sessions>running |Process running with session ID/;

/** A command that was declined has no after-event, nor has one that runs on until the model asks about it. */
export function lookUp(transcript: string, callId: string): NativeReport | 'running' | undefined {
  const lines = orNothing(() => lastLines(transcript)) ?? [];
  const { status, exit_code: code, aggregated_output: output } = commandIn(lines, callId) ?? {};
  if (status === 'declined') return { status: 'refused', text: "It was declined at Codex's own prompt." };
  if (typeof code === 'number') return exitReport(code, asString(output) ?? '');
  if (status !== undefined || entryOf(lines.at(-1)).ordinal === undefined) return undefined;
  const turn = lines.slice(lines.findLastIndex((line) => line.includes('"task_started"')) + 1);
  return turn.some((line) => RUNS_ON.test(line)) ? 'running' : undefined;
}

/** Undefined if the transcript does not have it: Codex does not promise to keep its format. */
export async function exitStatusIn(transcript: string, callId: string): Promise<number | undefined> {
  for (const giveUpAt = Date.now() + WAIT_MS; ; await delay(RETRY_MS)) {
    const lines = orNothing(() => lastLines(transcript)) ?? [];
    const command = commandIn(lines, callId);
    if (command) return typeof command.exit_code === 'number' ? command.exit_code : undefined;
    // The older format, whose entries are not numbered, leaves commands out.
    if (entryOf(lines.at(-1)).ordinal === undefined || Date.now() >= giveUpAt) return undefined;
  }
}
