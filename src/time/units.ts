export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
/** A Node timer fires at once if it is given more. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
