import { resolve } from 'node:path';
import * as z from 'zod';
import { assessCommand } from '../../bash/assess';
import { inOtherWorktrees } from '../../bash/git/worktrees';
import { isDisabled, VIEW } from '../../config/tool-patterns';
import { builtinTool } from '../builtin';
import { Refusal, type Action, type Dispatch, type Tool } from '../../contracts/tool';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Workdirs } from '../workdirs';
import { completionOf, notStarted, type Reporting } from './completion';
import { refuseWastedCall } from './guard';
import { isFolder } from '../../fs/missing';

const DESCRIPTION = `Runs a bash command in the working folder, and returns its exit status and the end of its output.
A slow command goes on as a job, and you get its URI: call job_wait for the result, and do not run it again.
Run servers and watchers the same way, with no & or nohup, and give job_wait an "until" text to learn when they are ready.
There is no stdin and no terminal, so pass flags such as --yes. Each call is a new shell: cd and export do not carry over.`;

const input = z.object({
  command: z
    .string()
    .regex(/\S/, 'must not be empty')
    .refine((text) => !text.includes('\0'), 'must not contain a NUL character')
    .describe('The command, in bash syntax.'),
  expect: z
    .string()
    .min(1)
    .optional()
    .describe('A file that the command should produce. The call is verified only if this run writes it.'),
});

/** What makes two commands the same operation, whichever shell runs them. */
export function commandIdentity(command: string, folder: string): Action['exclusive'] {
  return { identity: [command.trim(), folder], description: 'The same command, in the same folder,' };
}

export function shellTool(parts: Reporting & { workdirs: Workdirs; paths: WorkspacePaths }): Tool {
  const { processes, config, workdirs, paths } = parts;
  return builtinTool({
    name: 'shell',
    group: 'shell',
    description: DESCRIPTION,
    annotations: { title: 'Run a command', readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    input,
    promotion: { secondsAfterDispatch: () => config().jobs.shellPromoteSeconds },
    absoluteSeconds: () => config().limits.shellAbsoluteSeconds,
    durable: {
      adopt: async (wanted) =>
        (await processes.adopt(wanted)).map((job) => {
          const { callId, command: label, folder, startedAt } = job;
          return { callId, label, folder, startedAt, run: ({ signal }) => completionOf(job, signal, parts) };
        }),
      release: (callId) => processes.release(callId),
    },
    async prepare({ command, expect }, session) {
      const viewOffered = session.offers('files') && !isDisabled(VIEW, config());
      refuseWastedCall(command, { config: config(), viewOffered });
      const { local: folder, remote } = workdirs.of(session);
      if (!isFolder(folder)) {
        throw new Refusal(
          `The command did not run: the working folder ${folder} no longer exists. Call workdir to choose another.`,
        );
      }
      const where = remote && `on this machine, in ${folder}, not in ${remote}`;
      const remarks = where ? [`It ran ${where}. To run a command there, use ssh.`] : [];
      // An agent without hooks can enter a worktree unseen.
      if (!where && inOtherWorktrees(folder).length > 0)
        remarks.push(`It ran in ${folder}. To work in another worktree, call workdir with its folder.`);

      const environment = await processes.environmentOf(session.environment);
      const run = ({ callId, signal, held }: Dispatch) =>
        processes.hold({ callId, command, folder }, signal, environment).then((job) => {
          held();
          return completionOf(job, signal, parts, remarks);
        }, notStarted);
      return {
        target: where ? `${command}\n(runs ${where})` : command,
        label: command,
        // Even a line that only reads can be a long job, which must not be started twice or lost in a reload.
        readOnly: false,
        shell: { command, folder },
        assessment: assessCommand(command, { folder, workspaceFolders: paths.folders, env: environment }),
        environment,
        exclusive: commandIdentity(command, folder),
        expect: expect === undefined ? undefined : { file: resolve(folder, expect) },
        run,
      };
    },
  });
}
