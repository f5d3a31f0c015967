import type { Check, Evidence, ReplyEvidence, RequestEvidence } from './evidence';

export const HEALTH_STATES = [
  'needs_auth',
  'incompatible_session',
  'stale_catalog',
  'working',
  'protocol_error',
  'stopped',
  'tool_failed',
  'effect_unknown',
  'false_success',
  'unverified',
  'healthy',
] as const;

export type Health = (typeof HEALTH_STATES)[number];

export interface HealthVerdict {
  health: Health;
  reason: string;
  next: string;
}

type Lost = Extract<ReplyEvidence, { kind: 'lost' }>;

const LOSSES: Record<Lost['cause'], string> = {
  idle_timeout: 'it made no progress within its idle clock',
  absolute_timeout: 'it ran past its deadline',
  cancelled: 'it was cancelled after dispatch',
  crash: 'the helper ended',
  disconnected: 'the connection dropped',
  too_large: 'the reply was past the message limit',
  host_ended: 'the host ended',
};

const RUN_AGAIN = 'Run it again if it is still needed.';
const CHECK_YOURSELF = 'Check the result yourself.';

const verdict = (health: Health, reason: string, next: string): HealthVerdict => ({ health, reason, next });
const listed = (items: readonly (string | undefined)[] | undefined) =>
  items?.filter(Boolean).join(', ') || 'none';

/** A helper's own state, from the first two layers. Undefined when nothing is wrong with them. */
export function classifyHelper(evidence: Pick<Evidence, 'session' | 'catalog'>): HealthVerdict | undefined {
  const { session, catalog } = evidence;
  if (session?.authorization === 'missing' || session?.authorization === 'insufficient_scope') {
    const need = session.authorization === 'missing' ? 'needs a sign-in' : 'needs a wider scope';
    const scope = session.scope ? ` with the scope ${session.scope}` : '';
    const next = `Sign in to ${session.resource ?? 'the helper'}${scope}.`;
    return verdict('needs_auth', `The helper is up, and ${need}.`, next);
  }
  const sharesNoRevision = session?.helper_revisions && !session.agreed_revision;
  if (session && (sharesNoRevision || session.missing_capabilities?.length)) {
    const fault = session.missing_capabilities?.length
      ? `A needed capability is missing: ${listed(session.missing_capabilities)}.`
      : 'The two sides share no protocol revision.';
    const theirs = listed(session.helper_revisions ?? [session.agreed_revision]);
    const sides =
      `Callkeeper asked for ${listed([session.requested_revision])} (capabilities: ${listed(session.host_capabilities)}); ` +
      `the helper speaks ${theirs} (capabilities: ${listed(session.capabilities)}).`;
    return verdict('incompatible_session', `${fault} ${sides}`, 'Update the helper or Callkeeper.');
  }
  if (catalog && (!catalog.complete || catalog.changes.some(({ refreshed }) => !refreshed))) {
    const reason = catalog.complete
      ? 'The helper changed its tools, and no refresh has followed.'
      : `The helper's tool list is incomplete after ${catalog.pages} pages.`;
    const next =
      (catalog.failed_refreshes ?? 0) >= 2
        ? "Reading it again failed too. Look at the helper's output, then restart it."
        : 'Callkeeper reads the list once more.';
    return verdict('stale_catalog', reason, next);
  }
  return undefined;
}

/** What the destination says about the change. A missing outcome alone proves nothing about it. */
export function effectOf({ effect, outcome }: Evidence): 'happened' | 'absent' | 'unknown' {
  if (effect?.verifier?.kind === 'outcome') return passed(outcome) ? 'happened' : 'unknown';
  if (passed(effect)) return 'happened';
  return effect?.receipt?.status === 'failed' ? 'absent' : 'unknown';
}

/**
 * The first state that applies. Given `now`, a call that has outrun a clock with no reply counts as
 * timed out; a live host records that itself, so only evidence read offline needs it.
 */
export function classify(evidence: Evidence, now?: number): HealthVerdict {
  const found = classifyHelper(evidence) ?? classifyRequest(evidence, now);
  const { on_purpose, reply } = evidence.request ?? {};
  const hasAnswered = reply?.kind === 'tool_error' || reply?.kind === 'result';
  return found.health === 'tool_failed' && on_purpose && !hasAnswered
    ? verdict('stopped', 'It was cancelled.', RUN_AGAIN)
    : found;
}

/** A verdict's reason, with what its failed check looked at. */
export function explain({ reason }: HealthVerdict, lookedAt: string | null | undefined): string {
  return lookedAt ? `${reason} The check looked at ${lookedAt}.` : reason;
}

function classifyRequest(evidence: Evidence, now: number | undefined): HealthVerdict {
  const { request } = evidence;
  if (!request) return verdict('unverified', 'There is no evidence of the request.', CHECK_YOURSELF);
  const reply = request.reply ?? overdue(request, now);
  switch (reply?.kind) {
    case undefined:
      return verdict('working', 'It is still at work.', 'Wait for it.');
    case 'protocol_error': {
      const fault = reply.code === undefined ? reply.error_class : `${reply.error_class} (${reply.code})`;
      const reason = `${request.method ?? 'The request'}, id ${request.id ?? 'unknown'}, ended in ${fault}.`;
      return verdict('protocol_error', reason, "Check the arguments, and look at the helper's output.");
    }
    case 'tool_error':
      return verdict('tool_failed', 'The tool reported a failure.', 'Read its result, and fix the cause.');
    case 'stopped':
      return verdict('tool_failed', 'It was stopped before it finished.', RUN_AGAIN);
    case 'not_sent':
      return verdict('tool_failed', 'The request never left the host.', 'Fix the cause. A retry is safe.');
    case 'lost':
      return classifyLoss(evidence, reply);
    case 'unreported':
      return verdict('unverified', 'The agent never said how it ended, or whether it ran.', CHECK_YOURSELF);
    case 'result':
      return classifySuccess(
        evidence,
        request.status_unknown ? 'The command ended' : 'The tool reported success',
      );
  }
}

function overdue(request: RequestEvidence, now: number | undefined): Lost | undefined {
  if (now === undefined) return undefined;
  if (now > (request.absolute_deadline ?? Infinity)) return { kind: 'lost', cause: 'absolute_timeout' };
  const activeAt = request.progress?.last_at ?? request.sent_at ?? Infinity;
  const idle = now > activeAt + (request.idle_seconds ?? Infinity) * 1000;
  return idle ? { kind: 'lost', cause: 'idle_timeout' } : undefined;
}

function classifyLoss(evidence: Evidence, { cause }: Lost): HealthVerdict {
  const loss = `No reply came, because ${LOSSES[cause]}`;
  if (evidence.request?.read_only)
    return verdict('tool_failed', `${loss}.`, 'It only reads, so a retry is safe.');
  switch (effectOf(evidence)) {
    case 'absent':
      return verdict('tool_failed', `${loss}, and the change did not happen.`, 'A retry is safe.');
    case 'unknown': {
      const next = 'Do not retry. Find out at the destination whether it happened, then reconcile.';
      const doubt = doubtIn(evidence);
      return verdict('effect_unknown', `${loss}. It may have acted${doubt ? `: ${doubt}` : ''}.`, next);
    }
    case 'happened':
      return classifySuccess(evidence, 'The reply was lost and the change did happen');
  }
}

function classifySuccess(evidence: Evidence, claim: string): HealthVerdict {
  const { effect, outcome } = evidence;
  const failure = [outcome, effect].find((check) => check?.receipt?.status === 'failed');
  if (failure) {
    const reason = `${claim}, but ${failure.receipt?.reason ?? 'its verifier failed'}.${judgeCaveat(failure)}`;
    if (evidence.request?.status_unknown)
      return verdict('tool_failed', reason, 'Read its result, and fix the cause.');
    if (failure.verifier?.kind === 'tests')
      return verdict('false_success', reason, 'Fix the failing tests. An exit status of 0 hid them.');
    const next = 'Do not rely on it. Check the destination, and fix what is missing.';
    return verdict('false_success', reason, next);
  }
  const unrun = [outcome, effect].find((check) => check?.receipt?.status === 'could_not_run');
  if (unrun) {
    const reason = `${claim}, but its verifier could not run: ${unrun.receipt?.reason ?? 'no reason was recorded'}.`;
    return verdict('unverified', reason, 'Fix the verifier, or check the result yourself.');
  }
  const doubt = doubtIn(evidence);
  if (doubt) return verdict('unverified', `${claim}, but ${doubt}.`, CHECK_YOURSELF);
  if (!passed(outcome)) {
    const seen =
      passed(effect) && evidence.request?.reply?.kind === 'result' ? ', and the change is there' : '';
    const next = 'Add an outcome verifier if the outcome matters.';
    return verdict('unverified', `${claim}${seen}. Nothing checked the outcome.`, next);
  }
  if (effectOf(evidence) !== 'happened' || !hasAllLayers(evidence)) {
    return verdict('unverified', `${claim}, but part of the evidence is missing.`, CHECK_YOURSELF);
  }
  const proof = outcome?.verifier?.kind === 'tests' ? 'its tests ran and passed' : 'its verifier agrees';
  return verdict('healthy', `${claim}, and ${proof}.${judgeCaveat(outcome)}`, 'Nothing to do.');
}

function doubtIn({ outcome, effect }: Evidence): string | undefined {
  const receipt = [outcome, effect].find((check) => check?.receipt?.status === 'inconclusive')?.receipt;
  return receipt && (receipt.reason ?? 'its verifier could not tell');
}

function passed(check: Check | undefined): boolean {
  return check?.verifier !== undefined && check.receipt?.status === 'passed';
}

/** A call is healthy only if every layer has evidence. The absence of a failure is not enough. */
function hasAllLayers({ session, catalog, request }: Evidence): boolean {
  return (
    session?.agreed_revision !== undefined &&
    session.missing_capabilities !== undefined &&
    catalog !== undefined &&
    request?.read_only !== undefined
  );
}

function judgeCaveat(check: Check | undefined): string {
  return check?.verifier?.kind === 'judge' ? ' A model judged this, which is weaker evidence.' : '';
}
