import type { LiveConfig } from '../config/live-config';
import { describeProblem } from '../config/problem';
import type { Gateway } from '../gateway/gateway';
import type { HostKind } from '../gateway/socket/host-cards';
import type { Engine } from './engine';

/** What `callkeeper status --json` prints. */
export function statusOf(engine: Engine, gateway: Gateway, kind: HostKind | undefined) {
  const { paths, config, processes, helpers, calls, approvals, redactor } = engine;
  config.refresh();
  const { retainedBytes, peakBytes } = processes.stderr;
  return {
    pid: process.pid,
    kind,
    folders: paths.folders,
    http: gateway.http.kind === 'listening' ? gateway.http.address : null,
    httpProblem: gateway.http.kind === 'failed' ? gateway.http.problem : null,
    helpers: helpers.status(),
    sessions: gateway.sessions().map(({ id, agent, profile, folder }) => ({ id, agent, profile, folder })),
    jobs: calls.jobs.list().filter(({ status }) => status !== 'ended'),
    kept: processes.kept.list(),
    approvals: approvals.waiting().map(({ id, request, expiresAt }) => ({
      id,
      agent: request.session.agent,
      tool: request.tool.name,
      target: redactor.text(request.action.label),
      expiresAt,
    })),
    problems: config.problems,
    unaccepted: config.pending.map(({ file }) => file),
    stderr: { retainedBytes, peakBytes },
  };
}

export type HostStatus = ReturnType<typeof statusOf>;

/** What is wrong with the config, for a host that has no Problems view. */
export function configWarnings({ problems, pending }: LiveConfig): string[] {
  const unaccepted = pending.map(
    ({ file }) =>
      `${file} is not accepted yet, so its helpers, allow rules and verifiers are off. Review it with "callkeeper accept".`,
  );
  return [...problems.map(describeProblem), ...unaccepted];
}
