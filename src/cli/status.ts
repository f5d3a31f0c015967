import type { Command } from 'commander';
import { text } from 'node:stream/consumers';
import { visibleText } from '../text/visible-text';
import type { Hello } from '../gateway/socket/hello';
import { dial, type RunningHost } from '../gateway/socket/host-cards';
import type { HostStatus } from '../host';
import { describeJobState } from '../contracts/job';
import { workspaceOption } from './workspace';
import { findWorkspace } from './workspace-search';

const PATIENCE_MS = 10_000;

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .description('show the helpers, sessions, jobs and waiting approvals of the running host')
    .addOption(workspaceOption())
    .option('--json', 'print one JSON object')
    .action(async ({ workspace, json }: { workspace?: string; json?: boolean }) => {
      const { paths, host } = await findWorkspace(workspace);
      if (!host) {
        const where = paths.folders[0] ?? 'agents that have no folder';
        throw new Error(`No host is running for ${where}. Open it in VS Code, or run callkeeper serve.`);
      }
      const status = await askStatus(host);
      console.log(json ? JSON.stringify(status) : describeStatus(status, Date.now()));
    });
}

async function askStatus({ address }: RunningHost): Promise<HostStatus> {
  const socket = await dial(address);
  socket.setTimeout(PATIENCE_MS, () => socket.destroy(new Error('The host is running but does not answer.')));
  socket.write(`${JSON.stringify({ kind: 'status' } satisfies Hello)}\n`);
  const reply = await text(socket);
  if (reply === '') throw new Error('The host stopped before it answered. Try again.');
  return JSON.parse(reply) as HostStatus;
}

function describeStatus(status: HostStatus, now: number): string {
  const section = (title: string, rows: string[]) =>
    rows.length === 0 ? [`${title}: none`] : [`${title}:`, ...rows.map((row) => `  ${row}`)];
  const problems = [
    ...status.problems.map(({ file, line, message }) => `${file}:${line}: ${message}`),
    ...status.unaccepted.map((file) => `${file} waits to be accepted. Run callkeeper accept.`),
  ];
  return [
    `Workspace: ${status.folders.join(', ') || 'no folder'} (host pid ${status.pid})`,
    `HTTP: ${status.http ?? status.httpProblem ?? 'off'}`,
    ...section('Helpers', status.helpers.map(describeHelper)),
    ...section(
      'Sessions',
      status.sessions.map(({ id, agent, folder }) => `${id}  ${agent}, in ${folder}`),
    ),
    ...section(
      'Jobs',
      status.jobs.map((job) => `${job.uri}  ${job.label} ${describeJobState(job, now)}`),
    ),
    ...section(
      'Waiting approvals',
      status.approvals.map(({ agent, tool, target, expiresAt }) => {
        return `${agent} asks for ${tool}: ${target} (expires in ${Math.round((expiresAt - now) / 1000)} s)`;
      }),
    ),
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
