import type { Health } from '../../health/classify';
import { type CallSummary, needsAttention } from './summary';

/** Every condition that is given must hold. */
export interface CallFilter {
  /** Words that must all occur, in any case, in the tool's name, the agent, the main argument, the state or the id. */
  text?: string;
  agent?: string;
  /** Null for the built-in tools. */
  helper?: string | null;
  session?: string;
  /** Calls that changed the file at this path, as records spell it. */
  file?: string;
  health?: Health | readonly Health[];
  /** Received at or after this time. */
  since?: number;
  /** Received before this time. */
  until?: number;
  /** `effect_unknown` or `false_success`, and not acknowledged. */
  needsAttention?: boolean;
  /** Discovery is no call, and is left out unless this is true. */
  discovery?: boolean;
}

/** The fields of a summary that are the same for many calls. The index stores each combination once. */
export type SharedFields = Omit<CallSummary, 'call_id' | 'mainArgument' | 'duration_ms' | 'times'>;

type CallTest = (callId: string, mainArgument: string, received: number) => boolean;

/** A shorter word is not compared with ids, since it would match some by chance. */
const SHORTEST_ID = 8;

/** Filters in two steps. The shared fields give undefined if no such call can match, or else a test for each call. */
export function compileFilter(filter: CallFilter): (calls: SharedFields) => CallTest | undefined {
  const { agent, helper, session, since = -Infinity, until = Infinity } = filter;
  const healths: (Health | null)[] | undefined = filter.health && [filter.health].flat();
  const words = filter.text?.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
  return (calls) => {
    const mayMatch =
      (filter.discovery === true || !calls.discovery) &&
      (agent === undefined || calls.agent === agent) &&
      (helper === undefined || calls.helper === helper) &&
      (session === undefined || calls.session_id === session) &&
      (filter.file === undefined || calls.files?.includes(filter.file) === true) &&
      (healths === undefined || healths.includes(calls.health)) &&
      (!filter.needsAttention || needsAttention(calls));
    if (!mayMatch) return undefined;
    const shared = `${calls.name} ${calls.agent}`.toLowerCase();
    // Only from the start of a word, or "verified" would find `unverified`, and "patch" `dispatched`.
    const states = `_${calls.state}_${calls.health ?? ''}`;
    const unmet = words.filter((word) => !shared.includes(word) && !states.includes(`_${word}`));
    return (callId, mainArgument, received) =>
      received >= since &&
      received < until &&
      unmet.every(
        (word) =>
          mainArgument.toLowerCase().includes(word) ||
          (word.length >= SHORTEST_ID && callId.toLowerCase().startsWith(word)),
      );
  };
}
