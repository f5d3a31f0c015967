// What a file's times can tell. On FAT and exFAT, as on many USB drives and cards, that is much less.
import type { Stats } from 'node:fs';

type Times = Pick<Stats, 'ctimeMs' | 'mtimeMs'>;

/** FAT counts in steps of two seconds, and so does Windows on exFAT. */
export const COARSE_TICK_MS = 2000;

/**
 * Other file systems count in fractions of a microsecond. Those that count in 10 ms or more may keep no ctime,
 * and may leave a folder's times as they are when a file is added to it.
 */
export const hasCoarseTimes = ({ ctimeMs }: Times) => ctimeMs % 10 === 0;

/** When a path last changed. Where no ctime is kept, Node gives a fixed date in the past for it. */
export const changeTimeOf = (stats: Times) =>
  hasCoarseTimes(stats) ? Math.max(stats.ctimeMs, stats.mtimeMs) : stats.ctimeMs;

/** The latest time at which that change can have been made, since times are rounded down. */
export const latestChangeOf = (stats: Times) =>
  changeTimeOf(stats) + (hasCoarseTimes(stats) ? COARSE_TICK_MS : 0);

/** A second write within one tick of the file system's clock may leave size and times as they were. */
export const mayChangeUnseen = (stats: Times, fineTickMs: number) =>
  Math.abs(Date.now() - changeTimeOf(stats)) < fineTickMs + (hasCoarseTimes(stats) ? COARSE_TICK_MS : 0);

/** One tick of the kernel's clock. */
export const FINE_TICK_MS = 20;

/**
 * Differs after any change to a file, or to the names in a folder. Takes undefined for a path that is missing.
 * Returns undefined while a change could leave it the same.
 */
export function versionOf(stats: Stats | undefined): string | undefined {
  if (!stats) return 'missing';
  const isUnsure = mayChangeUnseen(stats, FINE_TICK_MS) || (stats.isDirectory() && hasCoarseTimes(stats));
  return isUnsure ? undefined : `${stats.ino}.${changeTimeOf(stats)}`;
}
