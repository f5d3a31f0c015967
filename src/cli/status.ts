import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { visibleText } from '../text/visible-text';
import type { Hello } from '../gateway/socket/hello';
import { runningHost } from '../gateway/socket/host-cards';
import type { HostStatus } from '../host/status';
import { describeJobState, jobIdOf, jobUri } from '../contracts/job';
import { describePrograms } from '../processes/kept';
import { findHistoryPaths } from './history-paths';
import { requestFromHost } from './host-request';
import { workspaceOption } from './workspace';
import { findWorkspace } from './workspace-search';

/** Stopping includes the wait between SIGTERM and SIGKILL. */
const PATIENCE_MS = { status: 10_000, stop: 30_000 };

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .description('show the helpers, sessions, jobs, kept processes and waiting approvals of the running host')
    .addOption(workspaceOption())
    .option('--json', 'print one JSON object')
    .action(async ({ workspace, json }: { workspace?: string; json?: boolean }) => {
      const status = await askHost<HostStatus>(workspace, { kind: 'status' });
      console.log(json ? JSON.stringify(status) : describeStatus(status, Date.now()));
    });
  program
    .command('stop')
    .description('stop a job, or what a command left running')
    .argument('<id>', 'its id or URI, as status shows it')
    .addOption(workspaceOption())
    .action(async (job: string, { workspace }: { workspace?: string }) => {
      const id = jobIdOf(job);
      const { stopped } = id ? await askHost<{ stopped?: string }>(workspace, { kind: 'stop', id }) : {};
      if (!stopped) throw new Error(`Nothing is running as "${job}". Run callkeeper status to see what is.`);
      console.log(visibleText(stopped));
    });
}

/** A host and its jobs outlive a workspace that is deleted. */
async function findHost(workspace: string | undefined) {
  if (workspace === undefined || existsSync(workspace)) return findWorkspace(workspace);
  const paths = await findHistoryPaths(workspace);
  return { paths, host: await runningHost(paths.home, paths.id) };
}

async function askHost<Answer>(workspace: string | undefined, hello: Hello & { kind: 'status' | 'stop' }) {
  const { paths, host } = await findHost(workspace);
  if (!host) {
    const where = paths.folders[0] ?? 'agents that have no folder';
    throw new Error(`No host is running for ${where}. Open it in VS Code, or run callkeeper serve.`);
  }
  return requestFromHost<Answer>(host, hello, { timeoutMs: PATIENCE_MS[hello.kind] });
}

function describeStatus(status: HostStatus, now: number): string {
  // A host that was started before an update reports none.
  const { kept = [] } = status as Partial<HostStatus>;
  const section = (title: string, rows: string[]) =>
    rows.length === 0 ? [`${title}: none`] : [`${title}:`, ...rows.map((row) => `  ${row}`)];
  const sessions = status.sessions.map(({ id, agent, folder }) => `${id}  ${agent}, in ${folder}`);
  const jobs = status.jobs.map((job) => `${job.uri}  ${job.label} ${describeJobState(job, now)}`);
  const leftRunning = kept.map(
    ({ id, label, processes }) => `${jobUri(id)}  ${label}: ${describePrograms(processes)}`,
  );
  const approvals = status.approvals.map(({ agent, tool, target, expiresAt }) => {
    return `${agent} asks for ${tool}: ${target} (expires in ${Math.round((expiresAt - now) / 1000)} s)`;
  });
  const problems = [
    ...status.problems.map(({ file, line, message }) => `${file}:${line}: ${message}`),
    ...status.unaccepted.map((file) => `${file} waits to be accepted. Run callkeeper accept.`),
  ];
  return [
    `Workspace: ${status.folders.join(', ') || 'no folder'} (host pid ${status.pid})`,
    `HTTP: ${status.http ?? status.httpProblem ?? 'off'}`,
    ...section('Helpers', status.helpers.map(describeHelper)),
    ...section('Sessions', sessions),
    ...section('Jobs', jobs),
    ...section('Left running', leftRunning),
    ...section('Waiting approvals', approvals),
    ...(problems.length > 0 ? section('Config', problems) : []),
  ]
    .map((line) => visibleText(line))
    .join('\n');
}

function describeHelper({ name, state, revision, pid, toolCount }: HostStatus['helpers'][number]): string {
  const facts = [state.kind, revision, pid && `pid ${pid}`, toolCount !== undefined && `${toolCount} tools`];
  const trouble = 'cause' in state ? `. ${state.cause} ${state.fix ?? ''}`.trimEnd() : '';
  return `${name}  ${facts.filter(Boolean).join(', ')}${trouble}`;
}
