import { addEvidence } from '../../health/evidence';
import type { VerifierContext } from '../../health/verifiers';
import type { CallRecord } from '../../records/record';
import type { CallServices } from '../services';
import { verify } from '../verification';
import { chosenVerifiers, planForRecord, verifiersOf } from '../verification-plan';

export type RecordedCall = Pick<
  CallRecord,
  'call_id' | 'name' | 'helper' | 'tool' | 'arguments' | 'arguments_altered' | 'evidence'
>;

/** Asks the destination again about a call whose reply was lost. A host cannot read, so the caller brings the record. */
export async function recheck(
  record: RecordedCall,
  { config, journal, unresolved }: Pick<CallServices, 'config' | 'journal' | 'unresolved'>,
  verifierContext: VerifierContext,
): Promise<void> {
  const { call_id, name, evidence: known } = record;
  const plan = { ...planForRecord(config(), record), baselines: unresolved.baselines.get(call_id) };
  if (known.request?.reply?.kind !== 'lost')
    throw new Error('Only a call whose reply was lost can be checked again.');
  if (verifiersOf(plan).length === 0)
    throw new Error(`${name} has no verifier. Add one, or decide for yourself.`);
  if (record.arguments_altered) {
    throw new Error(
      'Its recorded arguments are masked or cut, so a verifier cannot use them. Decide for yourself.',
    );
  }
  const key = known.effect?.operation_key;
  const input = { args: record.arguments, sentAt: known.request.sent_at ?? 0, isReplyLost: true };
  const { evidence: receipts, lookedAt } = await verify(plan, input, verifierContext);
  const evidence = addEvidence(chosenVerifiers(plan, key), receipts);
  journal.appendEvidence(call_id, evidence, 'Checked again by the user.', lookedAt);
  if (key) unresolved.update(key, call_id, evidence);
}
