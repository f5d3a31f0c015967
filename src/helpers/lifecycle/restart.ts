const CRASH_LOOP = 5;
const RECONNECTIONS = 10;
const LONGEST_DELAY_MS = 60_000;

export type AfterCrash =
  { readonly kind: 'restart'; readonly delayMs: number } | { readonly kind: 'give_up' };

/** Whether to restart after `crashes` in a row, and when. A remote helper gets more attempts. */
export function afterCrash(crashes: number, firstDelaySeconds: number, remote: boolean): AfterCrash {
  if (crashes >= (remote ? RECONNECTIONS : CRASH_LOOP)) return { kind: 'give_up' };
  const first = firstDelaySeconds * 1000;
  return {
    kind: 'restart',
    delayMs: Math.min(first * 2 ** (crashes - 1), Math.max(first, LONGEST_DELAY_MS)),
  };
}
