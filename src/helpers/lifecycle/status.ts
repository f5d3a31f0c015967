import { classifyHelper, type HealthVerdict } from '../../health/classify';
import type { HelperContext } from '../context';
import { needsSignIn, type HelperFault } from '../client/fault';
import { sessionAfterFault } from './run';
import type { SupervisorState, Supervisor } from './supervisor';

/** All three hold a helper's own words, masked but not escaped. */
export interface HelperProblem {
  readonly cause: string;
  /** Absent when the cause already says what to do. */
  readonly fix?: string | undefined;
  readonly stderr?: string | undefined;
}

export type HelperState =
  | { readonly kind: 'disabled' | 'stopped' | 'starting' | 'running' }
  | ({ readonly kind: 'restarting'; readonly at: number } & HelperProblem)
  | ({ readonly kind: 'failed' | 'needs_auth' } & HelperProblem);

export interface HelperStatus {
  readonly name: string;
  readonly transport: 'stdio' | 'remote';
  readonly state: HelperState;
  /** From the session and catalog layers. Undefined when nothing is wrong with them. */
  readonly health: HealthVerdict | undefined;
  readonly pid: number | undefined;
  /** Processes or connections: more than one only for a `perSession` helper. */
  readonly runs: number;
  readonly revision: string | undefined;
  readonly startedAt: number | undefined;
  readonly restarts: number;
  /** Undefined until its catalog has been read. */
  readonly toolCount: number | undefined;
  /** What was left out of its tool list, and why. */
  readonly omissions: readonly string[];
  /** Lines on its stdout that were not protocol. */
  readonly strayLines: number;
  readonly debugUntil: number | undefined;
}

const STATE_PRIORITY: SupervisorState['kind'][] = ['failed', 'restarting', 'running', 'starting', 'stopped'];

export function statusOf(
  context: Pick<HelperContext, 'name' | 'keeper' | 'credentials' | 'settings'>,
  supervisors: Supervisor[],
  debugUntil: number | undefined,
): HelperStatus {
  const { name, keeper, credentials } = context;
  const settings = context.settings();
  const states = supervisors.map(({ state }) => state);
  const [state = { kind: 'stopped' }] = states.toSorted(
    (a, b) => STATE_PRIORITY.indexOf(a.kind) - STATE_PRIORITY.indexOf(b.kind),
  );
  const runs = states.flatMap((each) => (each.kind === 'running' ? [each.run] : []));
  const [run] = runs;
  const fault = credentials.refusal ?? ('fault' in state ? state.fault : undefined);
  const session = sessionAfterFault(run?.evidence().session, fault);
  const { evidence: catalog, omissions } = keeper.catalog;
  return {
    name,
    transport: settings.url === undefined ? 'stdio' : 'remote',
    state: settings.disabled ? { kind: 'disabled' } : stateOf(state, fault),
    health: settings.disabled ? undefined : classifyHelper({ session, catalog }),
    pid: run?.connection.rpc.transport?.pid,
    runs: runs.length,
    revision: session?.agreed_revision,
    startedAt: run?.startedAt,
    restarts: supervisors.reduce((sum, { restarts }) => sum + restarts, 0),
    toolCount: catalog?.tools,
    omissions,
    strayLines: runs.reduce((sum, { output }) => sum + output.strayLines, 0),
    debugUntil,
  };
}

function stateOf(state: SupervisorState, fault: HelperFault | undefined): HelperState {
  if (fault && needsSignIn(fault)) return { kind: 'needs_auth', ...problemOf(fault) };
  if (state.kind === 'restarting') return { kind: state.kind, at: state.at, ...problemOf(state.fault) };
  return state.kind === 'failed' ? { kind: state.kind, ...problemOf(state.fault) } : { kind: state.kind };
}

function problemOf({ message, facts }: HelperFault): HelperProblem {
  return { cause: message, fix: facts.fix, stderr: facts.stderrTail || undefined };
}
