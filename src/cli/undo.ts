import type { Command } from 'commander';
import { elicitingAsker } from '../approvals/eliciting-asker';
import type { UndoAnswer, UndoHello } from '../gateway/socket/hello';
import { runningHost } from '../gateway/socket/host-cards';
import { HostSocket } from '../gateway/socket/host-socket';
import { NO_OUTPUT } from '../helpers/lifecycle/channel';
import { answerUndo } from '../host/undo-requests';
import type { WorkspacePaths } from '../state/workspace-paths';
import { addChangeOptions, select, type ChangeOptions } from './changes';
import { requestFromHost } from './host-request';
import { confirm, hasTerminal, say } from './terminal';
import { openTerminalHost } from './terminal-host';
import { actingAgentOf } from './user-decisions';
import { findWorkspacePaths } from './workspace';

type Ask = (hello: UndoHello) => Promise<UndoAnswer>;

/** Only the host changes files and writes their copies. If none runs, this process is the host for a moment. */
async function withHost<Result>(paths: WorkspacePaths, use: (ask: Ask) => Promise<Result>): Promise<Result> {
  const socket = await HostSocket.claim(paths, 'background');
  if (!socket) return use((hello) => askRunningHost(paths, hello));
  const host = await openTerminalHost({ paths, asker: elicitingAsker, output: () => NO_OUTPUT }, socket);
  try {
    return await use((hello) => answerUndo(host, hello));
  } finally {
    await host.close('leave-jobs');
  }
}

async function askRunningHost({ home, id }: WorkspacePaths, hello: UndoHello): Promise<UndoAnswer> {
  const host = await runningHost(home, id);
  if (!host) throw new Error('The host has just stopped. Run this again.');
  const ifEnded =
    hello.digest && 'The host ended during the undo. Nothing is lost: run this again to finish it.';
  return requestFromHost(host, hello, { ifEnded });
}

/** Prints the answer, and throws if it is a failure. */
function show({ state, lines, callId }: UndoAnswer): void {
  if (state === 'conflicts' || state === 'failed') throw new Error(lines.join('\n'));
  if (state === 'nothing') throw new Error(['There is no change that can be undone.', ...lines].join('\n'));
  if (state === 'undone') say('The files are already as an undo would leave them.');
  if (lines.length > 0) say(lines.join('\n'));
  if (state === 'done') say(`To take that back, run: callkeeper undo ${callId}`);
}

async function undo(
  call: string | undefined,
  options: ChangeOptions & { yes?: true; dryRun?: true; includeUncertain?: true },
  command: Command,
) {
  const paths = await findWorkspacePaths(options.workspace);
  const { selection: named, gaps } = await select(paths, call, options);
  const selection = { ...named, uncertain: options.includeUncertain };
  const hello: UndoHello = { kind: 'undo', selection, gaps, by: actingAgentOf(command) };
  const digest = await withHost(paths, async (ask) => {
    const preview = await ask(hello);
    show(preview);
    if (!options.yes || options.dryRun || preview.digest === undefined) return preview.digest;
    return void show(await ask({ ...hello, digest: preview.digest }));
  });
  if (digest === undefined || options.dryRun) return;
  if (!hasTerminal())
    throw new Error('Nothing was undone: there is no terminal to ask in. Pass --yes to undo it.');
  if (!(await confirm('Undo it?'))) return say('Nothing was undone.');
  show(await withHost(paths, (ask) => ask({ ...hello, digest })));
}

export function addUndoCommand(program: Command): void {
  addChangeOptions(program.command('undo'))
    .description('take back what a call or a session changed, keeping later edits')
    .option('--include-uncertain', "also take back the changes that may be somebody else's")
    .option('-y, --yes', 'undo without asking')
    .option('--dry-run', 'only show what it would do')
    .action(undo);
}
