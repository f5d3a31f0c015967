import type { Check, Receipt } from '../../../health/evidence';
import { contentDigest, type Digest, type Swap } from '../disk/disk';

export const READ_BACK = { kind: 'read_back' } as const;

export type ReadBackResult = 'written' | 'untouched' | 'different' | 'unreadable';

const RECEIPTS: Record<ReadBackResult, Pick<Receipt, 'status' | 'reason'>> = {
  written: { status: 'passed' },
  untouched: { status: 'failed', reason: 'the file is as it was before' },
  different: { status: 'failed', reason: 'the file is not what was written' },
  unreadable: { status: 'could_not_run', reason: 'the file could not be read back' },
};

/** Judges the digest that was read back after a write. It is undefined if none could be. */
export function judgeReadBack(
  swap: Swap,
  digest: Digest | undefined,
): { finding: ReadBackResult; check: Check } {
  let finding: ReadBackResult = 'different';
  if (digest === undefined) finding = 'unreadable';
  else if (digest === contentDigest(swap.content)) finding = 'written';
  else if (digest === swap.expected) finding = 'untouched';
  const receipt = { ...RECEIPTS[finding], at: Date.now(), ...(digest && { digest }) };
  return { finding, check: { verifier: READ_BACK, receipt } };
}
