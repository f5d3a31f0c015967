import type { Completion, Dispatch } from '../../contracts/tool';
import { completionOf, type Reporting } from './completion';

export interface AdoptedJob {
  readonly callId: string;
  readonly command: string;
  readonly folder: string;
  readonly startedAt: number;
  /** Follows the process that is already there, or reports how it ended. It starts nothing. */
  run(dispatch: Dispatch): Promise<Completion>;
}

/** Takes over the wanted shell calls whose host has gone before recording their end. */
export async function adoptShellJobs(
  parts: Reporting,
  wanted?: (callId: string) => boolean,
): Promise<AdoptedJob[]> {
  return (await parts.processes.adopt(wanted)).map((job) => {
    const { callId, command, folder, startedAt } = job;
    return {
      callId,
      command,
      folder,
      startedAt,
      run: ({ signal }) => completionOf(job, signal, parts),
    };
  });
}
