import type { Health } from '../../health/classify';
import type { CallSummary } from '../../records/history';

/** `good` is green, and belongs to `healthy` alone. */
export type Tone = 'good' | 'neutral' | 'busy' | 'warning' | 'bad';

/** How a state is shown. Each has its own words and icon, so that colour is never the only sign. */
export interface StatusStyle {
  words: string;
  icon: string;
  tone: Tone;
}

export const HEALTH_STYLES: Record<Health, StatusStyle> = {
  needs_auth: { words: 'needs sign-in', icon: 'key', tone: 'warning' },
  incompatible_session: { words: 'incompatible', icon: 'plug', tone: 'bad' },
  stale_catalog: { words: 'stale catalog', icon: 'sync-ignored', tone: 'warning' },
  working: { words: 'running', icon: 'loading~spin', tone: 'busy' },
  protocol_error: { words: 'protocol error', icon: 'bracket-error', tone: 'bad' },
  stopped: { words: 'stopped', icon: 'stop-circle', tone: 'neutral' },
  tool_failed: { words: 'failed', icon: 'error', tone: 'bad' },
  effect_unknown: { words: 'effect unknown', icon: 'question', tone: 'warning' },
  false_success: { words: 'false success', icon: 'warning', tone: 'warning' },
  unverified: { words: 'unverified', icon: 'circle-filled', tone: 'neutral' },
  healthy: { words: 'verified', icon: 'pass-filled', tone: 'good' },
};

export const WAITING: StatusStyle = { words: 'awaits approval', icon: 'shield', tone: 'warning' };
export const STOPPED = HEALTH_STYLES.stopped;
const STARTING: StatusStyle = { words: 'starting', icon: 'loading~spin', tone: 'busy' };
const REFUSED: StatusStyle = { words: 'refused', icon: 'circle-slash', tone: 'neutral' };
const NOT_APPROVED: StatusStyle = { words: 'not approved', icon: 'circle-slash', tone: 'neutral' };

export function styleOf({ health, state }: Pick<CallSummary, 'health' | 'state'>): StatusStyle {
  // The evidence in a record of release 0.1.0 does not say that a call was cancelled on purpose.
  if (health === 'tool_failed' && state === 'cancelled_after_dispatch') return STOPPED;
  if (health) return HEALTH_STYLES[health];
  if (state === 'awaiting_approval') return WAITING;
  if (state === 'failed_before_dispatch') return REFUSED;
  return state === 'cancelled' ? NOT_APPROVED : STARTING;
}
