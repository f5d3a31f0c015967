import type { HelperState, HelperStatus } from '../../helpers/lifecycle/status';
import { HEALTH_STYLES, type StatusStyle } from '../pages/status-style';
import { timeOfDay, wholeMinutes } from '../pages/times';
import { capitalized, counted, dotted, lined } from '../pages/wording';
import type { Row } from './row';

const LAST_LINES = 12;

// Green is only for verified calls, so a running helper is neutral.
const STATE_STYLES: Record<HelperState['kind'], StatusStyle> = {
  disabled: { words: 'off', icon: 'circle-slash', tone: 'neutral' },
  stopped: { words: 'not running', icon: 'circle-outline', tone: 'neutral' },
  starting: { words: 'starting', icon: 'loading~spin', tone: 'busy' },
  running: { words: 'running', icon: 'server-process', tone: 'neutral' },
  restarting: { words: 'restarting', icon: 'sync', tone: 'warning' },
  failed: { words: 'cannot run', icon: 'error', tone: 'bad' },
  needs_auth: HEALTH_STYLES.needs_auth,
};

/** Why a helper cannot serve until the user does something. Undefined if it can, or is still trying. */
export function problemOf({ state, health }: HelperStatus): string | undefined {
  if (state.kind === 'failed' || state.kind === 'needs_auth') return state.cause;
  return health?.health === 'stale_catalog' ? undefined : health?.reason;
}

/** The end of a helper's stderr, as much as a tooltip or a dialog has room for. */
export function describeStderr(stderr: string | undefined): string | undefined {
  return stderr && `\nThe last of its stderr:\n${stderr.trimEnd().split('\n').slice(-LAST_LINES).join('\n')}`;
}

export function helperRow(helper: HelperStatus, now: number): Row {
  const { name, state, health, revision, startedAt, restarts, toolCount, debugUntil, pid } = helper;
  const style = health ? HEALTH_STYLES[health.health] : STATE_STYLES[state.kind];
  const problem = 'cause' in state ? state : undefined;
  const isFine = state.kind === 'running' && !health;
  const up = startedAt !== undefined && `up ${wholeMinutes(now - startedAt)}`;
  const figures = dotted(
    toolCount !== undefined && counted(toolCount, 'tool'),
    restarts > 0 && counted(restarts, 'restart'),
    revision && `MCP ${revision}`,
  );
  return {
    key: `helper ${name}`,
    id: name,
    label: name,
    description: dotted(isFine ? up : style.words, !!debugUntil && 'debug', problem?.cause ?? figures),
    tooltip: lined(
      dotted(name, capitalized(style.words), up, pid !== undefined && `pid ${pid}`),
      figures,
      state.kind === 'stopped' && 'It starts when an agent first needs it.',
      health ? `${health.reason} ${health.next}` : dotted(problem?.cause),
      problem?.fix,
      describeStderr(problem?.stderr),
      helper.runs > 1 && `${helper.runs} are running, one for each session.`,
      debugUntil !== undefined && `In debug mode until ${timeOfDay(debugUntil)}.`,
      helper.strayLines > 0 && `${counted(helper.strayLines, 'stray line')} on its stdout.`,
      ...helper.omissions.slice(0, 5),
    ),
    style,
    tags: [
      'helper',
      (state.kind === 'stopped' || state.kind === 'failed') && 'startable',
      ['starting', 'running', 'restarting'].includes(state.kind) && 'stoppable',
      state.kind === 'needs_auth' && 'signedOut',
    ],
  };
}
