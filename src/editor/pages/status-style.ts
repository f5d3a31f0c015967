import type { Job } from '../../contracts/job';
import { AT_OWN_PROMPT } from '../../contracts/native';
import type { Health } from '../../health/classify';
import type { CallSummary } from '../../records/history';
import type { RefusalKind } from '../../records/history/summary';
import { AT_PROMPT_WORDS, HEALTH_WORDS } from '../../records/history/words';

/** `good` is green, and belongs to `healthy`, and to tests that passed on the files as they are now. */
export type Tone = 'good' | 'neutral' | 'busy' | 'warning' | 'bad';

/** How a state is shown. Each has its own words and icon, so that colour is never the only sign. */
export interface StatusStyle {
  words: string;
  icon: string;
  tone: Tone;
}

const style = (health: Health, icon: string, tone: Tone) => ({ words: HEALTH_WORDS[health], icon, tone });

export const HEALTH_STYLES: Record<Health, StatusStyle> = {
  needs_auth: style('needs_auth', 'key', 'warning'),
  incompatible_session: style('incompatible_session', 'plug', 'bad'),
  stale_catalog: style('stale_catalog', 'sync-ignored', 'warning'),
  working: style('working', 'loading~spin', 'busy'),
  protocol_error: style('protocol_error', 'bracket-error', 'bad'),
  stopped: style('stopped', 'stop-circle', 'neutral'),
  tool_failed: style('tool_failed', 'error', 'bad'),
  effect_unknown: style('effect_unknown', 'question', 'warning'),
  false_success: style('false_success', 'warning', 'warning'),
  unverified: style('unverified', 'circle-filled', 'neutral'),
  healthy: style('healthy', 'pass-filled', 'good'),
};

export const REFUSAL_STYLES: Record<RefusalKind, StatusStyle> = {
  denied: { words: 'denied', icon: 'circle-slash', tone: 'neutral' },
  dismissed: { words: 'dismissed', icon: 'close', tone: 'neutral' },
  expired: { words: 'expired', icon: 'watch', tone: 'warning' },
  missed: { words: 'missed', icon: 'eye-closed', tone: 'warning' },
  withdrawn: { words: 'withdrawn', icon: 'reply', tone: 'neutral' },
  blocked: { words: 'blocked', icon: 'lock', tone: 'neutral' },
  refused: { words: 'refused', icon: 'dash', tone: 'neutral' },
};

export const WAITING: StatusStyle = { words: 'awaits approval', icon: 'shield', tone: 'warning' };
export const AT_PROMPT: StatusStyle = { words: AT_PROMPT_WORDS, icon: 'debug-pause', tone: 'neutral' };
export const STOPPED = HEALTH_STYLES.stopped;
export const STALE: StatusStyle = { words: 'stale', icon: 'history', tone: 'warning' };
const STARTING: StatusStyle = { words: 'starting', icon: 'loading~spin', tone: 'busy' };

export function isAtOwnPrompt({ native, status, progress }: Job): boolean {
  return native === true && status === 'running' && progress?.message === AT_OWN_PROMPT;
}

export function styleOf({
  health,
  refusal,
  state,
  tests_left,
  left_to_prompt,
}: Pick<CallSummary, 'health' | 'refusal' | 'state' | 'tests_left' | 'left_to_prompt'>): StatusStyle {
  if (tests_left === 'stale') return STALE;
  if (left_to_prompt) return AT_PROMPT;
  if (refusal) return REFUSAL_STYLES[refusal];
  if (health) return HEALTH_STYLES[health];
  return state === 'awaiting_approval' ? WAITING : STARTING;
}
