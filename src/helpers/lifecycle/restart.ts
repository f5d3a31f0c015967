const CRASH_LOOP = 5;
const RECONNECTIONS = 10;
const LONGEST_DELAY_MS = 60_000;

export type AfterCrash =
  { readonly kind: 'restart'; readonly delayMs: number } | { readonly kind: 'give_up' };

/** What to do after the latest of `crashes` in a row. A network is given longer than a program. */
export function afterCrash(crashes: number, firstDelaySeconds: number, remote: boolean): AfterCrash {
  if (crashes >= (remote ? RECONNECTIONS : CRASH_LOOP)) return { kind: 'give_up' };
  const first = firstDelaySeconds * 1000;
  return {
    kind: 'restart',
    delayMs: Math.min(first * 2 ** (crashes - 1), Math.max(first, LONGEST_DELAY_MS)),
  };
}
