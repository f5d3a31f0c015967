import * as z from 'zod';
import { succeeded } from '../../contracts/results';
import { builtinTool } from '../builtin';
import type { Session } from '../../contracts/session';
import type { Action, Tool } from '../../contracts/tool';
import type { Workdir, Workdirs } from '../workdirs';
import { strictObject, pathArgument } from './arguments';
import { wrongKind, type Locator } from './locator';
import { readAction, refuse } from './outcome';

export function workdirTool(locator: Locator, workdirs: Workdirs): Tool {
  const report = (session: Session) => succeeded(describe(workdirs.of(session)));

  async function move(path: string, session: Session): Promise<Action> {
    return readAction(await locator.claim(path, session, 'read'), `workdir ${path}`, (folder) => {
      if (folder.kind !== 'folder') throw wrongKind(folder);
      const { local } = workdirs.of(session);
      const workdir = folder.host ? { local, remote: folder.address } : { local: folder.address };
      if (!session.ended.aborted) workdirs.set(session.id, workdir);
      return report(session);
    });
  }

  return builtinTool({
    name: 'workdir',
    group: 'files',
    description:
      'Shows or changes the folder in which relative paths start and shell runs, for this session alone. ' +
      'With an ssh:// folder the file tools work on that host, while shell still runs on this machine.',
    annotations: { title: 'Working folder', readOnlyHint: true },
    input: strictObject({
      path: pathArgument('The folder to move to. Leave it out to see the current one.').optional(),
      reset: z.boolean().optional().describe('Goes back to the folder that the session started in.'),
    }),
    prepare({ path, reset }, session) {
      if (path !== undefined && !reset) return move(path, session).catch(refuse);
      const { local, remote } = workdirs.of(session);
      return {
        target: reset ? session.folder : (remote ?? local),
        label: 'workdir',
        readOnly: true,
        paths: [],
        run() {
          if (reset) workdirs.forget(session.id);
          return Promise.resolve(report(session));
        },
      };
    },
  });
}

function describe({ local, remote }: Workdir): string {
  if (remote === undefined)
    return `The workdir is ${local}. Relative paths start there, and shell runs there.`;
  return (
    `The workdir is ${remote}. Relative paths start there; an absolute path without ssh:// is still on this machine. ` +
    `shell does not run on that host: it runs on this machine, in ${local}.`
  );
}
