import type { HelperState, HelperStatus } from '../../helpers/lifecycle/status';
import { counted } from '../../text/counted';
import { HEALTH_STYLES, type StatusStyle } from '../pages/status-style';
import { timeOfDay, wholeMinutes } from '../pages/times';
import { capitalized, dotted, lined } from '../pages/wording';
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

const FLOODING: StatusStyle = { words: 'floods', icon: 'flame', tone: 'warning' };

export function describeRate(bytesPerSecond: number): string {
  return bytesPerSecond < 1e6
    ? `${Math.round(bytesPerSecond / 1e3)} kB/s`
    : `${Math.round(bytesPerSecond / 1e6)} MB/s`;
}

/** `cost` is what its tools that are switched on take of a model's context. */
export function helperRow(helper: HelperStatus, now: number, cost?: string): Row {
  const { name, state, health, revision, startedAt, restarts, toolCount, debugUntil, pid } = helper;
  const flood = helper.floodRate === undefined ? undefined : describeRate(helper.floodRate);
  const style = health ? HEALTH_STYLES[health.health] : flood ? FLOODING : STATE_STYLES[state.kind];
  const problem = 'cause' in state ? state : undefined;
  const isFine = state.kind === 'running' && !health && !flood;
  const up = startedAt !== undefined && `up ${wholeMinutes(now - startedAt)}`;
  const figures = dotted(
    toolCount !== undefined && counted(toolCount, 'tool'),
    cost,
    restarts > 0 && counted(restarts, 'restart'),
  );
  return {
    key: `helper ${name}`,
    id: name,
    label: name,
    // A narrow sidebar cuts the end, so what matters least comes last.
    description: dotted(
      !isFine && style !== FLOODING && style.words,
      flood && `floods · ${flood}`,
      !!debugUntil && 'debug',
      problem?.cause ?? figures,
      isFine && dotted(up, revision && `MCP ${revision}`),
    ),
    tooltip: lined(
      dotted(name, capitalized(style.words), up, pid !== undefined && `pid ${pid}`),
      dotted(figures, revision && `MCP ${revision}`),
      cost &&
        "The tokens are an estimate of what its tools' definitions take of an agent's context. Switch off those that you do not use.",
      flood && `It writes about ${flood}, more than its output can show. Only the newest is kept.`,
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
