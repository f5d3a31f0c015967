import type { Command } from 'commander';
import { describeSilence } from '../gateway/socket/host-cards';
import { AlreadyListening, HostSocket } from '../gateway/socket/host-socket';
import { Succession } from '../gateway/socket/succession';
import type { OutputSink } from '../helpers/lifecycle/channel';
import type { Host } from '../host';
import { configWarnings } from '../host/status';
import type { WorkspacePaths } from '../state/workspace-paths';
import { terminalAsker } from './terminal-asker';
import { openTerminalHost, report, runUntilClosed } from './terminal-host';
import { configOption, findWorkspacePaths, workspaceOption } from './workspace';

const ANSWER_MS = 10_000;

function stderrSink(helper: string): OutputSink {
  const append = (text: string) => {
    // A reader that has stalled must not make the host buffer a helper's output.
    if (text && !process.stderr.writableNeedDrain)
      report(text.trimEnd().replace(/^/gm, () => `[${helper}] `));
  };
  // A terminal cannot be rewritten, and has had all of the replacement already.
  return { append, replace: () => undefined, dispose: () => undefined };
}

/** Says each thing that is wrong with the config once, as it arises. */
function reportConfig(host: Host): void {
  let said = new Set<string>();
  const reportNew = () => {
    const warnings = new Set(configWarnings(host.config));
    for (const warning of warnings) if (!said.has(warning)) report(warning);
    said = warnings;
  };
  host.config.on('change', reportNew);
  reportNew();
}

/** Takes over from a background host, and from no other. */
function claimSocket(paths: WorkspacePaths): Promise<HostSocket> {
  const refused = new AbortController();
  const succession = new Succession(paths, 'serve', refused.signal).on('change', () => {
    const waitingFor = succession.report?.waitingFor ?? [];
    if (!succession.request) refused.abort(new AlreadyListening(paths));
    else if (waitingFor.length > 0) report(`Taking over once these have ended: ${waitingFor.join(', ')}`);
  });
  const giveUp = () =>
    succession.report ?? refused.abort(new Error(describeSilence(succession.host?.process)));
  const timer = setTimeout(giveUp, ANSWER_MS);
  return succession.win(() => HostSocket.claim(paths, 'serve')).finally(() => clearTimeout(timer));
}

async function serve(options: { workspace?: string; config?: string }): Promise<void> {
  const paths = await findWorkspacePaths(options.workspace);
  const trustedFile = options.config;
  const socket = await claimSocket(paths);
  const host = await openTerminalHost(
    { paths, trustedFile, asker: terminalAsker(), output: stderrSink },
    socket,
  );
  const stopped = runUntilClosed(host);
  process.on('SIGTSTP', () => void host.gateway.suspend());
  reportConfig(host);
  report(`Callkeeper is ready in ${paths.folders[0] ?? 'no folder'}. Agents launch "callkeeper connect".`);
  if (!(await stopped)) report('Another host has taken over this workspace, with its agents and jobs.');
  process.exit();
}

export function addServeCommand(program: Command): void {
  program
    .command('serve')
    .description('run a host without an editor; it asks on its terminal, and refuses if it has none')
    .addOption(workspaceOption())
    .addOption(configOption())
    .action(serve);
}
