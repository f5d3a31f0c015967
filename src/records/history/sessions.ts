import type { Health } from '../../health/classify';
import type { TestResult } from '../../health/test-runs/judge';
import { isTerminal } from '../events';
import { type CallSummary, needsAttention } from './summary';

/** A call that ran tests. */
export interface TestRun {
  call_id: string;
  command: string;
  started_at: number;
  ended_at: number;
  result: TestResult;
}

/** One agent's run, summed over the calls that match a filter. */
export interface SessionSummary {
  session_id: string;
  agent: string;
  /** When its first and its last call were received. */
  first_at: number;
  last_at: number;
  calls: number;
  /** Calls that have not ended. */
  open: number;
  needs_attention: number;
  /** Calls that failed, or whose check did. */
  failed: number;
  /** Shell commands that ran. */
  commands: number;
  /** The files that it changed, up to `MOST_FILES`. */
  files: string[];
  /** The last to have begun. */
  tests?: TestRun;
}

export const MOST_FILES = 200;

const FAILURES = new Set<Health>(['tool_failed', 'protocol_error', 'false_success']);

function testRunOf({ call_id, mainArgument, times, tests }: CallSummary): TestRun | undefined {
  const { dispatched = times.received, ended = dispatched } = times;
  return tests && { call_id, command: mainArgument, started_at: dispatched, ended_at: ended, result: tests };
}

export function ranCommand({ kind, times, refusal, left_to_prompt }: CallSummary): boolean {
  return kind === 'command' && times.dispatched !== undefined && !refusal && !left_to_prompt;
}

/** What `calls` calls like this one add to their session's summary. */
export function sessionOf(call: CallSummary, calls = 1): SessionSummary {
  return {
    session_id: call.session_id,
    agent: call.agent,
    first_at: call.times.received,
    last_at: call.times.received,
    calls,
    open: isTerminal(call.state) ? 0 : calls,
    needs_attention: needsAttention(call) ? calls : 0,
    failed: call.health && FAILURES.has(call.health) ? calls : 0,
    commands: ranCommand(call) ? calls : 0,
    files: call.files ?? [],
    tests: testRunOf(call),
  };
}

/** Adds up the parts of each session. The parts are left as they are. */
export function sumSessions(parts: Iterable<SessionSummary>): SessionSummary[] {
  const sums = new Map<string, SessionSummary>();
  for (const part of parts) {
    const sum = sums.get(part.session_id);
    if (!sum) {
      sums.set(part.session_id, { ...part });
      continue;
    }
    sum.first_at = Math.min(sum.first_at, part.first_at);
    sum.last_at = Math.max(sum.last_at, part.last_at);
    for (const field of ['calls', 'open', 'needs_attention', 'failed', 'commands'] as const)
      sum[field] += part[field];
    if (part.tests && part.tests.started_at >= (sum.tests?.started_at ?? 0)) sum.tests = part.tests;
    if (part.files.length > 0) sum.files = [...new Set([...sum.files, ...part.files])].slice(0, MOST_FILES);
  }
  return [...sums.values()];
}
