import { statSync } from 'node:fs';
import { changeTimeOf, hasCoarseTimes, mayChangeUnseen } from '../fs/file-times';

/** No other process can change a file and then get a call to us within this time. */
const RECHECK_MS = 1;
/** One tick of the kernel's clock. */
const TICK_MS = 20;

/**
 * Gives what `read` returns, and calls it again only after the file or folder at `path` has changed. Unlike
 * a file watch, it never lags behind. While `read` throws, the last value stays.
 */
export function cachedRead<Value>(
  path: string,
  read: () => Value,
  initial: Value,
  recheckMs = RECHECK_MS,
): () => Value {
  let value = initial;
  let checkedAt = -Infinity;
  let readVersion: string | undefined;
  return () => {
    const now = performance.now();
    if (now - checkedAt < recheckMs) return value;
    checkedAt = now;
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      const version = `${stats?.ino}.${stats && changeTimeOf(stats)}`;
      if (version === readVersion) return value;
      const isUnsure =
        stats && (mayChangeUnseen(stats, TICK_MS) || (stats.isDirectory() && hasCoarseTimes(stats)));
      value = read();
      readVersion = isUnsure ? undefined : version;
    } catch {
      // Whoever needs the file's content reads it too, and reports the failure.
    }
    return value;
  };
}
