import type { Command } from 'commander';
import { watch } from 'node:fs';
import { dirname } from 'node:path';
import { elicitingAsker } from '../approvals/eliciting-asker';
import type { Asker } from '../approvals/question';
import { HostSocket } from '../gateway/socket/host-socket';
import { NO_OUTPUT } from '../helpers/lifecycle/channel';
import type { Host } from '../host';
import { socketFolder } from '../state/sockets';
import { workspacePaths } from '../state/workspace-paths';
import { BACKGROUND_COMMAND, HOST_IS_UP } from './connect/start-host';
import { openTerminalHost, runUntilClosed, say } from './terminal-host';
import { findWorkspace } from './workspace-search';

/** How long it waits for the agent that started it. */
const FIRST_AGENT_MS = 10_000;
/** An agent that restarts its servers is back within this time, and finds its helpers running. */
const IDLE_MS = 1000;

/** Closes the host once no agent, job or kept process needs it. */
function closeWhenIdle(host: Host): void {
  const { gateway, calls, processes } = host;
  const close = () => void host.close('leave-jobs');
  let hadAgent = false;
  let timer: NodeJS.Timeout | undefined;
  const review = () => {
    const hasAgent = gateway.sessions().length > 0;
    hadAgent ||= hasAgent;
    clearTimeout(timer);
    if (hasAgent || calls.jobs.hasRunning || processes.kept.list().length > 0) return;
    timer = setTimeout(close, hadAgent ? IDLE_MS : FIRST_AGENT_MS);
  };
  for (const part of [gateway, calls.jobs, processes.kept] as NodeJS.EventEmitter[])
    part.on('change', review);
  review();
}

/** Its agents were started in a subfolder. They move to a window that opens on the whole project. */
function yieldToWiderHost(host: Host, folder: string): void {
  const review = async () => {
    const wider = (await findWorkspace(undefined, dirname(folder)).catch(() => undefined))?.host;
    const isWanted = wider !== undefined && wider.folders.length > 0 && wider.kind !== 'background';
    host.handover.demand(review, isWanted ? { request: 'handover', adoptsJobs: false } : undefined);
  };
  watch(socketFolder(host.paths.home), () => void review()).on('error', () => undefined);
}

async function runInBackground(folders: string[], { guessed }: { guessed?: true }): Promise<void> {
  const paths = workspacePaths(folders);
  const socket = await HostSocket.claim(paths, 'background');
  if (!socket) return say(HOST_IS_UP);
  const asker: Asker = {
    // While a window waits to take over, a question that no agent can show waits for that window.
    reachable: (request) => elicitingAsker.reachable(request) || host.handover.isWanted,
    show: (question) => elicitingAsker.reachable(question.request) && elicitingAsker.show(question),
  };
  const host: Host = await openTerminalHost({ paths, asker, output: () => NO_OUTPUT }, socket);
  closeWhenIdle(host);
  host.processes.startWarden();
  if (guessed && paths.folders[0] !== undefined) yieldToWiderHost(host, paths.folders[0]);
  say(HOST_IS_UP);
  await runUntilClosed(host);
  process.exit();
}

export function addBackgroundHostCommand(program: Command): void {
  program
    .command(`${BACKGROUND_COMMAND} [folders...]`, { hidden: true })
    .option('--guessed', 'the folder is only where an agent was started')
    .action(runInBackground);
}
