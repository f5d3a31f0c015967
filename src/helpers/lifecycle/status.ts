import { classifyHelper } from '../../health/classify';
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

export type HelperStatus = Readonly<ReturnType<typeof statusOf>>;

const STATE_PRIORITY: SupervisorState['kind'][] = ['failed', 'restarting', 'running', 'starting', 'stopped'];

export function statusOf(
  context: Pick<HelperContext, 'name' | 'channel' | 'keeper' | 'credentials' | 'settings'>,
  supervisors: Supervisor[],
  debugUntil: number | undefined,
) {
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
    transport: settings.url === undefined ? ('stdio' as const) : ('remote' as const),
    state: stateOf(settings.disabled, state, fault),
    /** From the session and catalog layers. Undefined when nothing is wrong with them. */
    health: settings.disabled ? undefined : classifyHelper({ session, catalog }),
    pid: run?.connection.rpc.transport?.pid,
    /** Processes or connections: more than one only for a `perSession` helper. */
    runs: runs.length,
    revision: session?.agreed_revision,
    startedAt: run?.startedAt,
    restarts: supervisors.reduce((sum, { restarts }) => sum + restarts, 0),
    /** Undefined until its catalog has been read. */
    toolCount: catalog?.tools,
    /** What was left out of its tool list, and why. */
    omissions,
    /** Lines on its stdout that were not protocol. */
    strayLines: runs.reduce((sum, { output }) => sum + output.strayLines, 0),
    /** In bytes a second, while it writes more than its channel can show. */
    floodRate: context.channel.flood.rate,
    debugUntil,
  };
}

function stateOf(disabled: boolean, state: SupervisorState, fault: HelperFault | undefined): HelperState {
  if (disabled) return { kind: 'disabled' };
  if (fault && needsSignIn(fault)) return { kind: 'needs_auth', ...problemOf(fault) };
  if (state.kind === 'restarting') return { kind: state.kind, at: state.at, ...problemOf(state.fault) };
  return state.kind === 'failed' ? { kind: state.kind, ...problemOf(state.fault) } : { kind: state.kind };
}

function problemOf({ message, facts }: HelperFault): HelperProblem {
  return { cause: message, fix: facts.fix, stderr: facts.stderrTail || undefined };
}
