import { FileInUse, IN_USE } from '../../fs/in-use';
import { failed } from '../../contracts/results';
import { Refusal, type Action, type Completion } from '../../contracts/tool';
import { ConnectionLost } from './disk/disk';
import { FileError } from './file-error';
import { refuseSealed, type ResolvedPath, type Target } from './locator';

const NO_PERMISSION = 'Ask the user to change its permissions.';
const FILE_IN_THE_WAY = 'A part of the path is a file, where a folder is needed. Choose another path.';
const ADVICE: Record<string, string> = {
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  EBUSY: `${IN_USE}.`,
  EEXIST: FILE_IN_THE_WAY,
  ENOTDIR: FILE_IN_THE_WAY,
};

/** What the agent reads about an error that left everything as it was. */
export function explainError(error: unknown): string {
  if (error instanceof FileError) return error.message;
  if (error instanceof FileInUse) return `${error.message}.`;
  if (error instanceof ConnectionLost) return `${error.message} Call again to reconnect.`;
  const { code = '', message } = error as NodeJS.ErrnoException;
  return `The file operation failed: ${message}. ${ADVICE[code] ?? ''}`.trim();
}

/** In `prepare`, whatever goes wrong is a refusal. */
export function refuse(error: unknown): never {
  throw new Refusal(explainError(error));
}

/** The action of a tool that reads one path. `read` gets the path as it is after any wait for approval. */
export function readAction(
  path: ResolvedPath,
  label: string,
  read: (target: Target, signal: AbortSignal) => Completion | Promise<Completion>,
): Action {
  refuseSealed(path.target);
  return {
    target: path.touched.path,
    label,
    readOnly: true,
    paths: [path.touched],
    async run({ signal }) {
      try {
        const target = await path.confirm(signal);
        refuseSealed(target);
        return await read(target, signal);
      } catch (error) {
        return failedOrStopped(explainError(error), signal);
      }
    },
  };
}

/** In `run`, an error is a failed completion, or a cancelled one if `signal` has aborted. */
export function failedOrStopped(text: string, signal: AbortSignal): Completion {
  if (!signal.aborted) return failed(text);
  const stopped = failed('The call was stopped, and changed nothing.');
  return { ...stopped, outcome: 'cancelled', reply: { kind: 'stopped' } };
}
