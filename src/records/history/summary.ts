import type { TestResult } from '../../health/test-runs/judge';
import type { CallRecord } from '../record';
import { stringifyJson } from '../../json/exact-number';

type Copied = 'call_id' | 'session_id' | 'agent' | 'helper' | 'name' | 'state' | 'outcome' | 'health';

/** What a row needs. Its text comes from agents and helpers, and is not yet safe to show. */
export interface CallSummary extends Pick<CallRecord, Copied | 'times' | 'duration_ms'> {
  /** The argument that tells this call from others of its tool: a command, a path, a query. One short line. */
  mainArgument: string;
  exit_status?: number;
  /** The paths that it changed. */
  files?: string[];
  /** Its changes to files were not tracked. */
  untracked?: true;
  undone?: 'all' | 'part';
  tests?: TestResult;
  job?: true;
  discovery?: true;
  acknowledged?: true;
}

/** In order of preference. For a search, the query says more than the path. */
const TELLING_NAMES = [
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
const TELLING_LENGTH = 200;

export function summarize(record: CallRecord): CallSummary {
  const { call_id, session_id, agent, helper, name, state, outcome, health, times, duration_ms } = record;
  const mainArgument = findMainArgument(record.arguments);
  const summary: CallSummary = {
    call_id,
    session_id,
    agent,
    helper,
    name,
    mainArgument,
    state,
    outcome,
    health,
    times,
    duration_ms,
  };
  if (record.exit_status !== null) summary.exit_status = record.exit_status;
  if (record.files?.length) summary.files = record.files.map(({ path }) => path);
  if (record.files === null) summary.untracked = true;
  if (record.undone_by !== null) summary.undone = record.undone_in_part ? 'part' : 'all';
  if (record.tests) summary.tests = record.tests;
  for (const flag of ['job', 'discovery', 'acknowledged'] as const) if (record[flag]) summary[flag] = true;
  return summary;
}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

function findMainArgument(args: unknown): string {
  const fields = typeof args === 'object' && args !== null ? (args as Record<string, unknown>) : { args };
  const values = Object.values(fields).filter((value) => value !== null && value !== undefined);
  const named = TELLING_NAMES.find((name) => isText(fields[name]));
  const text = (named === undefined ? values : [fields[named]]).find(isText);
  const whole = text ?? (values.length > 0 ? stringifyJson(args) : '');
  const line = whole
    .slice(0, TELLING_LENGTH)
    .replace(/[ \t\r\n]{2,}|[\t\r\n]/g, ' ')
    .trim();
  return whole.length > TELLING_LENGTH ? `${line.replace(/[\ud800-\udbff]$/, '')}…` : line;
}

export function needsAttention(call: Pick<CallSummary | CallRecord, 'health' | 'acknowledged'>): boolean {
  return (call.health === 'effect_unknown' || call.health === 'false_success') && !call.acknowledged;
}
