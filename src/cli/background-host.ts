import type { Command } from 'commander';
import { elicitingAsker } from '../approvals/eliciting-asker';
import type { Asker } from '../approvals/question';
import { HostSocket } from '../gateway/socket/host-socket';
import { NO_OUTPUT } from '../helpers/lifecycle/channel';
import type { Host } from '../host';
import { workspacePaths } from '../state/workspace-paths';
import { BACKGROUND_COMMAND, HOST_IS_UP } from './connect/start-host';
import { openTerminalHost, report, runUntilClosed } from './terminal-host';

/** How long it waits for the agent that started it. */
const FIRST_AGENT_MS = 10_000;
/** An agent that restarts its servers is back within this time, and finds its helpers running. */
const IDLE_MS = 1000;

/** Closes the host once no agent, job or kept process needs it. */
function closeWhenIdle(host: Host): void {
  const { gateway, calls, processes } = host;
  // On a full disk, some records are only in memory.
  const close = () => (host.journal.tryFlush() ? void host.close('leave-jobs') : review());
  let hadAgent = false;
  let timer: NodeJS.Timeout | undefined;
  const review = (): void => {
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

async function runInBackground(folders: string[]): Promise<void> {
  const paths = workspacePaths(folders);
  const socket = await HostSocket.claim(paths, 'background');
  if (!socket) return report(HOST_IS_UP);
  const asker: Asker = {
    // While a window waits to take over, a question that no agent can show waits for that window.
    reachable: (request) => elicitingAsker.reachable(request) || host.handover.isWanted,
    show: (question) => elicitingAsker.reachable(question.request) && elicitingAsker.show(question),
  };
  const host: Host = await openTerminalHost({ paths, asker, output: () => NO_OUTPUT }, socket);
  closeWhenIdle(host);
  host.processes.startWarden();
  report(HOST_IS_UP);
  await runUntilClosed(host);
  process.exit();
}

export function addBackgroundHostCommand(program: Command): void {
  program.command(`${BACKGROUND_COMMAND} [folders...]`, { hidden: true }).action(runInBackground);
}
