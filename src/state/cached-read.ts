import { statSync } from 'node:fs';

/** No other process can change a file and then get a call to us within this time. */
const RECHECK_MS = 1;
/** Two changes this close may get the same time: one kernel tick, or two seconds where times are whole seconds. */
const clockTickMs = (time: number) => (time % 1000 === 0 ? 2000 : 20);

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
    if (Math.abs(now - checkedAt) < recheckMs) return value;
    checkedAt = now;
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      const version = `${stats?.ino}.${stats?.ctimeMs}`;
      if (version === readVersion) return value;
      const mayChangeUnseen = stats && Math.abs(Date.now() - stats.ctimeMs) < clockTickMs(stats.ctimeMs);
      value = read();
      readVersion = mayChangeUnseen ? undefined : version;
    } catch {
      // Whoever needs the file's content reads it too, and reports the failure.
    }
    return value;
  };
}
