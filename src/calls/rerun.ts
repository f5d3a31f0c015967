import { isTable } from '../config/jsonc';
import type { Arguments } from '../contracts/tool';
import type { CallRecord } from '../records/record';
import type { CallRequest } from './call';

/** The call that Run Again makes. */
export interface Rerun {
  readonly name: string;
  readonly args: Arguments;
  /** Absent for a helper's tool, and if the record does not say. */
  readonly workdir?: string;
  readonly caution?: CallRequest['caution'];
  readonly repeats: NonNullable<CallRequest['repeats']>;
}

/** Why a call cannot be made again from its record. Undefined if it can. */
export function whyNoRerun({
  arguments_altered,
  native,
  folder,
  agent,
  tool,
}: CallRecord): string | undefined {
  if (arguments_altered)
    return 'Its recorded arguments are masked or cut, so they would not make the same call. Use Run Tool.';
  if (native && folder === null) return `Only ${agent} can run its own ${tool} tool. Ask it to.`;
  return undefined;
}

/** An agent's own command is run by Callkeeper's shell, as the same operation. */
export function rerunOf(record: CallRecord): Rerun {
  const obstacle = whyNoRerun(record);
  if (obstacle) throw new Error(obstacle);
  const call = record.native
    ? { name: 'shell', args: { command: record.target } }
    : { name: record.name, args: isTable(record.arguments) ? record.arguments : {} };
  const repeats = { callId: record.call_id, sessionId: record.session_id };
  return { ...call, workdir: record.folder ?? undefined, repeats };
}
