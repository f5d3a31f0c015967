import * as z from 'zod';
import type { Finding } from './finding';

/** What a verifier found just before its call was dispatched. */
export const baselineSchema = z.object({
  /** `seen`: what it looks for comes from the call's result, so only the digest can be compared. */
  state: z.enum(['failing', 'passing', 'seen', 'unread']),
  digest: z.string().optional(),
  matches: z.number().optional(),
  stamp: z.string().optional(),
});

export type Baseline = z.infer<typeof baselineSchema>;

/** A call's baselines, by the hashes of their verifiers. */
export const baselinesSchema = z.record(z.string(), baselineSchema);

export type Baselines = z.infer<typeof baselinesSchema>;

const ALREADY_SO = 'what its verifier looks for was already so before the call';
const NOT_READ = 'its verifier has no reading from before the call, so what it found may be older';

/** Why a check that passes is still no evidence of this call's work. Undefined if it is evidence. */
export function whyNoEvidence(before: Baseline, after: Finding, isReplyLost: boolean): string | undefined {
  switch (before.state) {
    case 'failing':
      return undefined;
    case 'unread':
      return NOT_READ;
    case 'seen':
      return before.digest === after.digest && before.stamp === after.stamp ? ALREADY_SO : undefined;
    case 'passing': {
      // A page or a listing can differ by a date alone, so only one more match counts, as of a second row.
      const hasMoreMatches = (after.matches ?? 0) > (before.matches ?? Infinity);
      // After a lost reply, much time may pass, in which anything may write the file.
      const wasRewritten = before.stamp !== after.stamp && !isReplyLost;
      return hasMoreMatches || wasRewritten ? undefined : ALREADY_SO;
    }
  }
}
