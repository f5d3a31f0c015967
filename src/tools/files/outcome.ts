import { failed } from '../../contracts/results';
import { Refusal, type Completion } from '../../contracts/tool';
import { ConnectionLost } from './disk/disk';
import { FileError } from './file-error';

const NO_PERMISSION = 'Ask the user to change its permissions.';
const FILE_IN_THE_WAY = 'A part of the path is a file, where a folder is needed. Choose another path.';
const ADVICE: Record<string, string> = {
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  EEXIST: FILE_IN_THE_WAY,
  ENOTDIR: FILE_IN_THE_WAY,
};

/** What the agent reads about an error that left everything as it was. */
export function explainError(error: unknown): string {
  if (error instanceof FileError) return error.message;
  if (error instanceof ConnectionLost) return `${error.message} Call again to reconnect.`;
  const { code = '', message } = error as NodeJS.ErrnoException;
  return `The file operation failed: ${message}. ${ADVICE[code] ?? ''}`.trim();
}

/** In `prepare`, whatever goes wrong is a refusal. */
export function refuse(error: unknown): never {
  throw new Refusal(explainError(error));
}

/** In `run`, it is a failed completion. */
export function failedOrStopped(text: string, signal: AbortSignal): Completion {
  if (!signal.aborted) return failed(text);
  return {
    ...failed('The call was stopped, and changed nothing.'),
    outcome: 'cancelled',
    reply: { kind: 'stopped' },
  };
}
