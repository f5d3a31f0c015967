import { EDIT_TOOLS, type ToolNames } from '../../config/tool-patterns';
import { asJson, asString } from '../../json/values';
import type { CallRecord } from '../../records/record';
import { COUNTERPARTS } from '../../tools/native/describe-call';

/** One call that the user decided, directly or through a grant. */
export interface PastCall {
  readonly callId: string;
  readonly at: number;
  readonly target: string;
}

/** Calls that a rule cannot tell apart: one command line, one helper's tool, or edits of the same files. */
export interface CallGroup extends ToolNames {
  readonly command?: string;
  readonly files: readonly string[];
  /** Every one of them claimed to be read-only. */
  readOnly: boolean;
  readonly allowed: PastCall[];
  readonly denied: PastCall[];
}

export async function groupPastCalls(records: AsyncIterable<CallRecord>): Promise<CallGroup[]> {
  const groups = new Map<string, CallGroup>();
  for await (const record of records) {
    const { helper, decision } = record;
    const counterpart = record.native_kind && COUNTERPARTS[record.native_kind]?.name;
    const [name, tool] = counterpart ? [counterpart, counterpart] : [record.name, record.tool];
    if (decision?.by !== 'user' && decision?.by !== 'grant') continue;
    if (decision.verdict !== 'allowed' && decision.verdict !== 'denied') continue;
    const command =
      name === 'shell' ? (asString(asJson(record.arguments).command) ?? decision.target) : undefined;
    // What was masked or cut is not what ran, and must not end up in a config.
    if (command !== undefined && record.arguments_altered && decision.verdict === 'allowed') continue;
    const files = EDIT_TOOLS.includes(name) ? (record.files ?? []).map(({ path }) => path) : [];
    const key = JSON.stringify([name, command, files]);
    const group = groups.get(key) ?? {
      name,
      helper,
      tool,
      command,
      files,
      readOnly: true,
      allowed: [],
      denied: [],
    };
    groups.set(key, group);
    group.readOnly &&= record.read_only === true;
    group[decision.verdict].push({
      callId: record.call_id,
      at: record.times.received,
      target: decision.target,
    });
  }
  return [...groups.values()];
}
