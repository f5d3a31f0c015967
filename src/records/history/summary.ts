import type { TestResult } from '../../health/test-runs/judge';
import { type Decision, type FileChange, type TestsLeft, UNREPORTED } from '../events';
import type { CallRecord } from '../record';
import { kindOf, type CallKind } from './kinds';
import { asJson } from '../../json/values';
import { stringifyJson } from '../../json/exact-number';

type Copied = 'call_id' | 'session_id' | 'agent' | 'helper' | 'name' | 'state' | 'outcome' | 'health';

/**
 * Why a call never ran. A guard `blocked` it, or it was `refused` as invalid. One that was `missed` is only not
 * known to have run.
 */
export type RefusalKind = Exclude<Decision['verdict'], 'allowed'> | 'blocked' | 'refused' | 'missed';

/** What a row needs. Its text comes from agents and helpers, and is not yet safe to show. */
export interface CallSummary extends Pick<CallRecord, Copied | 'times' | 'duration_ms'> {
  /** The argument that tells this call from others of its tool: a command, a path, a query. One short line. */
  mainArgument: string;
  kind?: CallKind;
  refusal?: RefusalKind;
  native?: true;
  /** It is still open, and its agent's own prompt decides or has decided whether it runs. */
  left_to_prompt?: true;
  exit_status?: number;
  /** The paths that it changed. */
  files?: string[];
  /** What it did to each of `files`. */
  changes?: FileChange['change'][];
  /** Its changes to files were not tracked. */
  untracked?: true;
  undone?: 'all' | 'part';
  tests?: TestResult;
  tests_left?: TestsLeft;
  job?: true;
  discovery?: true;
  acknowledged?: true;
}

/** The fields of a summary that are the same for many calls. The index stores each combination once. */
export type SharedFields = Omit<CallSummary, 'call_id' | 'mainArgument' | 'duration_ms' | 'times'>;

/** In order of preference. For a search, the query says more than the path. */
const MAIN_ARGUMENT_NAMES = [
  'query',
  'pattern',
  'path',
  'from_path',
  'command',
  'url',
  'uri',
  'title',
  'name',
  'job',
];
const MAIN_ARGUMENT_LENGTH = 200;

export function summarize(record: CallRecord): CallSummary {
  const { call_id, session_id, agent, helper, name, state, outcome, health, times, duration_ms } = record;
  const kind = kindOf(record);
  const refusal = refusalOf(record);
  const mainArgument = findMainArgument(argumentsToSummarize(record, kind));
  const summary: CallSummary = {
    call_id,
    session_id,
    agent,
    helper,
    name,
    mainArgument,
    state,
    outcome,
    // The evidence in a record of release 0.1.0 does not say that a call was cancelled on purpose.
    health: health === 'tool_failed' && state === 'cancelled_after_dispatch' ? 'stopped' : health,
    times,
    duration_ms,
  };
  if (kind) summary.kind = kind;
  if (refusal) summary.refusal = refusal;
  if (state === 'dispatched' && record.decision?.left_to_prompt) summary.left_to_prompt = true;
  if (record.exit_status !== null) summary.exit_status = record.exit_status;
  if (record.files?.length) {
    summary.files = record.files.map(({ path }) => path);
    summary.changes = record.files.map(({ change }) => change);
  }
  if (record.files === null) summary.untracked = true;
  if (record.undone_by !== null) summary.undone = record.undone_in_part ? 'part' : 'all';
  if (record.tests) summary.tests = record.tests;
  if (record.tests_left) summary.tests_left = record.tests_left;
  for (const flag of ['native', 'job', 'discovery', 'acknowledged'] as const)
    if (record[flag]) summary[flag] = true;
  return summary;
}

/** Nobody answered its question, which went on to its agent's own prompt, and nothing shows that it ran. */
export function wasMissed({ decision, approval_expires_at, error, files }: CallRecord): boolean {
  return (
    decision?.left_to_prompt === true &&
    approval_expires_at !== null &&
    error === UNREPORTED &&
    !files?.length
  );
}

/** Its agent reported that it never ran, as when the user says no at that agent's own prompt. */
export function wasDeclined({ native, state, outcome, evidence }: CallRecord): boolean {
  const wasReported = native && state === 'finished';
  return wasReported && outcome === 'cancelled' && evidence.request?.reply?.kind === 'not_sent';
}

function refusalOf(record: CallRecord): RefusalKind | undefined {
  const { state, health, decision, guard } = record;
  if (wasMissed(record)) return 'missed';
  if (wasDeclined(record)) return 'denied';
  if (state === 'cancelled')
    return !decision || decision.verdict === 'allowed' ? 'withdrawn' : decision.verdict;
  if (state !== 'failed_before_dispatch' || health) return undefined;
  return guard === null ? 'refused' : 'blocked';
}

/** Each agent names its tools' arguments in its own way, but a native call's target is always its subject. */
function argumentsToSummarize(
  { native, target, arguments: args }: CallRecord,
  kind: CallKind | undefined,
): unknown {
  if (kind !== 'search') return native && kind && target !== null ? target : args;
  const { content, pattern, query, regex } = asJson(args);
  return [content, pattern, query, regex, target].find(isText) ?? args;
}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

function findMainArgument(args: unknown): string {
  const fields = typeof args === 'object' && args !== null ? (args as Record<string, unknown>) : { args };
  const values = Object.values(fields).filter((value) => value !== null && value !== undefined);
  const named = MAIN_ARGUMENT_NAMES.find((name) => isText(fields[name]));
  const text = (named === undefined ? values : [fields[named]]).find(isText);
  const whole = text ?? (values.length > 0 ? stringifyJson(args) : '');
  const line = whole
    .slice(0, MAIN_ARGUMENT_LENGTH)
    .replace(/[ \t\r\n]{2,}|[\t\r\n]/g, ' ')
    .trim();
  return whole.length > MAIN_ARGUMENT_LENGTH ? `${line.replace(/[\ud800-\udbff]$/, '')}…` : line;
}

export function needsAttention(
  call: Pick<CallSummary | CallRecord, 'health' | 'acknowledged' | 'tests_left'>,
): boolean {
  return (
    (call.health === 'effect_unknown' || call.health === 'false_success' || Boolean(call.tests_left)) &&
    !call.acknowledged
  );
}
