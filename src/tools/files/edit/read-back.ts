import type { Check, Receipt } from '../../../health/evidence';
import { contentDigest, type Digest, type Swap } from '../disk/disk';

export const READ_BACK = { kind: 'read_back' } as const;

export interface ReadBack {
  readonly result: 'written' | 'untouched' | 'different' | 'unreadable';
  readonly check: Check;
}

const RECEIPTS: Record<ReadBack['result'], Pick<Receipt, 'status' | 'reason'>> = {
  written: { status: 'passed' },
  untouched: { status: 'failed', reason: 'the file is as it was before' },
  different: { status: 'failed', reason: 'the file is not what was written' },
  unreadable: { status: 'could_not_run', reason: 'the file could not be read back' },
};

/** Judges the digest that was read back after a write. It is undefined if none could be. */
export function judgeReadBack(swap: Swap, digest: Digest | undefined): ReadBack {
  let result: ReadBack['result'] = 'different';
  if (digest === undefined) result = 'unreadable';
  else if (digest === contentDigest(swap.content)) result = 'written';
  else if (digest === swap.expected) result = 'untouched';
  const receipt = { ...RECEIPTS[result], at: Date.now(), ...(digest && { digest }) };
  return { result, check: { verifier: READ_BACK, receipt } };
}
