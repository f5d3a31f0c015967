import { setTimeout as delay } from 'node:timers/promises';

/** A virus scanner or an indexer holds a new file for a moment. These add up to 1.3 s. */
const WAITS_MS = [10, 20, 40, 80, 160, 320, 640];

export const IN_USE =
  'Another program has the file open. Close it there, or stop that program, and try again';

/** Windows lets a program that has a file open keep others from reading, replacing or deleting it. */
export class FileInUse extends Error {
  constructor(options: ErrorOptions) {
    super(IN_USE, options);
  }
}

function mayBeInUse(error: unknown): boolean {
  const { code = '' } = error as NodeJS.ErrnoException;
  return process.platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(code);
}

/**
 * Repeats a step that replaces or deletes a file while Windows refuses it. The caller has made sure that the
 * file is not read-only, since Windows gives the same code for that.
 */
export async function whenNotInUse<Result>(step: () => Promise<Result>): Promise<Result> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await step();
    } catch (cause) {
      if (!mayBeInUse(cause)) throw cause;
      if (attempt === WAITS_MS.length) throw new FileInUse({ cause });
      await delay(WAITS_MS[attempt]);
    }
  }
}

/** For Callkeeper's own files, which a hook or a scanner may be reading. It blocks, so it gives up sooner. */
export function whenNotInUseSync(step: () => void): void {
  for (const wait of WAITS_MS.slice(0, 5)) {
    try {
      return step();
    } catch (error) {
      if (!mayBeInUse(error)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
    }
  }
  step();
}
