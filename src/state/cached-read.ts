import { statSync } from 'node:fs';
import { versionOf } from '../fs/file-times';

/** No other process can change a file and then get a call to us within this time. */
const RECHECK_MS = 1;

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
      const version = versionOf(statSync(path, { throwIfNoEntry: false }));
      if (version !== undefined && version === readVersion) return value;
      value = read();
      readVersion = version;
    } catch {
      // Whoever needs the file's content reads it too, and reports the failure.
    }
    return value;
  };
}
