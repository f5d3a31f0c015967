import type { Health } from '../../health/classify';
import { jobIdIn } from './kinds';
import { needsAttention, type SharedFields } from './summary';
import { wordsOf } from './words';

/** Every condition that is given must hold. */
export interface CallFilter {
  /** Words that must all occur, in any case, in the call's row, its tool's name, its agent, its state or its id. */
  text?: string;
  agent?: string;
  /** Null for the built-in tools. */
  helper?: string | null;
  session?: string;
  /** Calls that changed the file at this path, as records spell it. */
  file?: string;
  /** Only calls that changed a file. */
  changedFiles?: boolean;
  /** Only calls that became jobs. */
  job?: boolean;
  health?: Health | readonly Health[];
  /** Received at or after this time. */
  since?: number;
  /** Received before this time. */
  until?: number;
  /** `effect_unknown`, `false_success` or tests that an agent left failed or stale, and not acknowledged. */
  needsAttention?: boolean;
  /** Discovery is no call, and is left out unless this is true. */
  discovery?: boolean;
}

/** `jobText` gives the name and main argument of the call with that id, which a wait's row shows in its place. */
type CallTest = (
  callId: string,
  mainArgument: string,
  received: number,
  jobText: (id: string) => string | undefined,
) => boolean;

/** A shorter word is not compared with ids, since it would match some by chance. */
const SHORTEST_ID = 8;

/** Without the punctuation that a row puts after a word. */
const bare = (word: string) => word.replace(/[·…:,]{1,3}$/, '');

/** Filters in two steps. The shared fields give undefined if no such call can match, or else a test for each call. */
export function compileFilter(filter: CallFilter): (calls: SharedFields) => CallTest | undefined {
  const { agent, helper, session, since = -Infinity, until = Infinity } = filter;
  const healths: (Health | null)[] | undefined = filter.health && [filter.health].flat();
  const words = filter.text?.toLowerCase().split(/\s+/).map(bare).filter(Boolean) ?? [];
  return (calls) => {
    const mayMatch =
      (filter.discovery === true || !calls.discovery) &&
      (agent === undefined || calls.agent === agent) &&
      (helper === undefined || calls.helper === helper) &&
      (session === undefined || calls.session_id === session) &&
      (filter.file === undefined || calls.files?.includes(filter.file) === true) &&
      (!filter.changedFiles || calls.files !== undefined) &&
      (!filter.job || calls.job === true) &&
      (healths === undefined || healths.includes(calls.health)) &&
      (!filter.needsAttention || needsAttention(calls));
    if (!mayMatch) return undefined;
    const edited = calls.kind === 'command' ? '' : (calls.files?.join(' ') ?? '');
    const shared = words.length > 0 ? `${calls.name} ${calls.agent} ${edited}`.toLowerCase() : '';
    // Only from the start of a word, or "verified" would find `unverified`, and "patch" `dispatched`.
    const states =
      words.length > 0
        ? `_${calls.state}_${calls.health ?? ''}_${wordsOf(calls).toLowerCase().replaceAll(' ', '_')}`
        : '';
    const unmet = words.filter((word) => !shared.includes(word) && !states.includes(`_${word}`));
    return (callId, mainArgument, received, jobText) => {
      if (received < since || received >= until) return false;
      if (unmet.length === 0) return true;
      const job = jobIdIn(calls.kind, mainArgument);
      const own = (job ? `${mainArgument} ${jobText(job) ?? ''}` : mainArgument).toLowerCase();
      return unmet.every(
        (word) => own.includes(word) || (word.length >= SHORTEST_ID && callId.toLowerCase().startsWith(word)),
      );
    };
  };
}
