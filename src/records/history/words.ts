// The words in which a call's row tells what happened. They are here so that the filter finds each of them.
import type { Health } from '../../health/classify';
import { counted } from '../../text/counted';
import { isTerminal } from '../events';
import type { CallKind } from './kinds';
import type { SharedFields } from './summary';

export const HEALTH_WORDS: Record<Health, string> = {
  needs_auth: 'needs sign-in',
  incompatible_session: 'incompatible',
  stale_catalog: 'stale catalog',
  working: 'running',
  protocol_error: 'protocol error',
  stopped: 'stopped',
  tool_failed: 'failed',
  effect_unknown: 'effect unknown',
  false_success: 'false success',
  unverified: 'unverified',
  healthy: 'verified',
};

export const AT_PROMPT_WORDS = 'left to its prompt';

export const UNDONE_WORDS = { all: 'undone', part: 'partly undone' };

/** What was asked for, and what was done. */
const VERBS: Record<Exclude<CallKind, 'command'>, [asked: string, done: string]> = {
  read: ['Read', 'Read'],
  search: ['Search for', 'Searched for'],
  edit: ['Edit', 'Edited'],
  create: ['Create', 'Created'],
  delete: ['Delete', 'Deleted'],
  fetch: ['Fetch', 'Fetched'],
  wait: ['Wait for', 'Waited for'],
  output: ['Read output of', 'Read output of'],
  cancel: ['Cancel', 'Cancelled'],
  undo: ['Undo', 'Undid'],
};

function stateWords({ health, refusal, state, tests_left, left_to_prompt }: SharedFields): string {
  if (tests_left === 'stale') return tests_left;
  if (left_to_prompt) return AT_PROMPT_WORDS;
  if (refusal) return refusal;
  if (health) return HEALTH_WORDS[health];
  return state === 'awaiting_approval' ? 'awaits approval' : 'starting';
}

function wasDone({ state, health, outcome }: SharedFields): boolean {
  return isTerminal(state) && (health === 'healthy' || (health === 'unverified' && outcome !== 'unknown'));
}

/** In the past tense only if it was done. A command and a helper's tool go by their own names, and have none. */
export function verbOf(call: SharedFields): string | undefined {
  return call.kind && call.kind !== 'command' ? VERBS[call.kind][wasDone(call) ? 1 : 0] : undefined;
}

/** How it ended, where that is more than "it was done": "3 failed", "exit 2", "stopped". */
export function endingOf(call: SharedFields): string | undefined {
  const { health, tests, exit_status, outcome, undone } = call;
  if (undone) return UNDONE_WORDS[undone];
  if (call.left_to_prompt) return AT_PROMPT_WORDS;
  if (!health || health === 'working' || call.refusal) return undefined;
  if (call.tests_left === 'stale') return 'stale';
  if (tests && tests.failed > 0) return `${tests.failed.toLocaleString('en')} failed`;
  if (call.kind === 'command' && health === 'tool_failed' && exit_status) return `exit ${exit_status}`;
  if (health === 'unverified' && outcome === 'unknown') return 'end not reported';
  if (!wasDone(call)) return HEALTH_WORDS[health];
  return tests?.verdict === 'passed' ? `${tests.passed.toLocaleString('en')} passed` : undefined;
}

/** Left out where the verb already says it. */
export function changesOf({ kind, files = [] }: SharedFields): string | undefined {
  const isSaid = files.length === 1 && ['edit', 'create', 'delete', 'undo'].includes(kind ?? '');
  return files.length > 0 && !isSaid ? `${counted(files.length, 'file')} changed` : undefined;
}

/** Why a test run needs attention. */
export function testsLeftWords({ tests_left, agent }: SharedFields): string | undefined {
  return tests_left && `${agent} stopped ${tests_left === 'failed' ? 'on this' : 'with files changed since'}`;
}

/** Every word of its row but its names, its main argument and its times, and what it adds to its session's row. */
export function wordsOf(call: SharedFields): string {
  const { kind, files, tests } = call;
  const words = [stateWords(call), verbOf(call), endingOf(call), changesOf(call), testsLeftWords(call)];
  return [...words, kind === 'command' && 'commands', files && 'files changed', tests && 'tests']
    .filter(Boolean)
    .join(' ');
}
