const CRASH_LOOP = 5;
const RECONNECTIONS = 10;
const LONGEST_DELAY_MS = 60_000;

/** How long to wait after `crashes` in a row. Undefined means giving up. A remote helper gets more attempts. */
export function restartDelayMs(crashes: number, firstSeconds: number, remote: boolean): number | undefined {
  if (crashes >= (remote ? RECONNECTIONS : CRASH_LOOP)) return undefined;
  const first = firstSeconds * 1000;
  return Math.min(first * 2 ** (crashes - 1), Math.max(first, LONGEST_DELAY_MS));
}
