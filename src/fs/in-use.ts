import { setTimeout as delay } from 'node:timers/promises';

/** A virus scanner or an indexer holds a new file for a moment. These add up to 1.3 s. */
const WAITS_MS = [10, 20, 40, 80, 160, 320, 640];

export const IN_USE =
  'Another program has the file open. Close it there, or stop that program, and try again.';

/** Windows lets a program that has a file open keep others from reading, replacing or deleting it. */
export class FileInUse extends Error {
  constructor(options: ErrorOptions) {
    super(IN_USE, options);
  }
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
      const { code = '' } = cause as NodeJS.ErrnoException;
      if (process.platform !== 'win32' || !['EPERM', 'EACCES', 'EBUSY'].includes(code)) throw cause;
      if (attempt === WAITS_MS.length) throw new FileInUse({ cause });
      await delay(WAITS_MS[attempt]);
    }
  }
}
