import type { Completion } from '../contracts/tool';
import { classify, effectOf, explain, type Health } from '../health/classify';
import type { Evidence } from '../health/evidence';

/** The call's own state. Its helper's state may outrank that in the record, and must not hide it from the agent. */
function ownVerdict(evidence: Evidence) {
  return classify({ ...evidence, session: undefined, catalog: undefined });
}

export function healthOf(evidence: Evidence): Health {
  return classify(evidence).health === 'healthy' ? 'healthy' : ownVerdict(evidence).health;
}

/** What the agent must hear beyond the tool's own result. */
export function warningFor(evidence: Evidence, isUnresolved: boolean, lookedAt?: string): string | undefined {
  if (!isUnresolved && !evidence.effect?.receipt && !evidence.outcome?.receipt) return undefined;
  const verdict = ownVerdict(evidence);
  if (verdict.health === 'false_success')
    return `Callkeeper's check failed. ${explain(verdict, lookedAt)} ${verdict.next}`;
  if (!isUnresolved) return undefined;
  return {
    happened: 'Callkeeper checked the destination: the change did happen. Do not send this call again.',
    absent: 'Callkeeper checked the destination: the change did not happen. You may send this call again.',
    unknown:
      'This call may have acted, so Callkeeper will not run it again unless the user agrees. ' +
      'Find out with a read-only call whether it happened, and tell the user.',
  }[effectOf(evidence)];
}

/** A result that strays from its schema is a fault in the record, but it claims success like any other. */
export function claimOf({ outcome, reply }: Completion): Completion['reply'] {
  return outcome === 'success' && reply.kind === 'protocol_error' ? { kind: 'result' } : reply;
}
