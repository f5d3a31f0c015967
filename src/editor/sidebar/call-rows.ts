import { isTerminal } from '../../records/events';
import type { CallSummary, SessionSummary } from '../../records/history';
import { needsAttention } from '../../records/history/summary';
import { UNDONE_WORDS } from '../pages/changes-section';
import { type StatusStyle, styleOf } from '../pages/status-style';
import { sessionTally } from '../pages/session-page';
import { shortArgument, shortName, mainArgumentOf } from '../pages/main-argument';
import { testCount } from '../pages/test-wording';
import { runTimeOf } from '../pages/timeline';
import { dateAndTime, formatDuration, shortTime } from '../pages/times';
import { capitalized, counted, dotted, lined, relativePath } from '../pages/wording';
import { iconOnly, type Row } from './row';

const FILES_IN_TOOLTIP = 8;

/** Which calls each command is offered for, in menus and in its quick-pick. */
export const APPLIES = {
  attention: needsAttention,
  unresolved: ({ health, outcome }) =>
    health === 'effect_unknown' || (health === 'stale_catalog' && outcome === 'unknown'),
  edit: ({ files }) => files !== undefined,
  ended: ({ state }) => isTerminal(state),
  logged: ({ job }) => job === true,
} satisfies Record<string, (call: CallSummary) => boolean>;

export function callRow(
  call: CallSummary,
  folders: readonly string[],
  now: number,
  others: readonly CallSummary[] = [],
): Row {
  const { call_id, name, agent, times, exit_status } = call;
  const style = styleOf(call);
  const mainArgument = mainArgumentOf(call, folders, others);
  const ran = runTimeOf(times);
  const took = ran === undefined ? undefined : formatDuration(ran);
  const tests = call.tests && testCount(call.tests);
  const when = shortTime(times.received, now);
  const undone = call.undone && UNDONE_WORDS[call.undone];
  return {
    key: call_id,
    id: call_id,
    label: shortName(call),
    // A narrow sidebar cuts the end off, and the order of the rows already tells when.
    description: dotted(undone, shortArgument(call, mainArgument), tests, took, when),
    spoken: dotted(undone, mainArgument, tests, took ?? style.words, when),
    tooltip: lined(
      name,
      mainArgument,
      dotted(capitalized(style.words), exit_status !== undefined && `exit status ${exit_status}`, took),
      dotted(agent, dateAndTime(times.received)),
    ),
    style,
    tags: ['call', ...Object.entries(APPLIES).map(([tag, applies]) => applies(call) && tag)],
    opens: 'openRecord',
  };
}

function sessionStyle({ needs_attention, open }: SessionSummary): StatusStyle {
  if (needs_attention > 0) return { icon: 'warning', words: 'session', tone: 'warning' };
  return { ...iconOnly(open > 0 ? 'loading~spin' : 'hubot'), words: 'session' };
}

export function sessionRow(session: SessionSummary, folders: readonly string[], now: number): Row {
  const { session_id, agent, first_at, files } = session;
  const unlisted = files.length - FILES_IN_TOOLTIP;
  return {
    key: `session ${session_id}`,
    id: session_id,
    label: agent,
    description: dotted(shortTime(first_at, now), sessionTally(session)),
    tooltip: lined(
      dotted(agent, `begun ${dateAndTime(first_at)}`),
      sessionTally(session),
      ...files.slice(0, FILES_IN_TOOLTIP).map((path) => `  ${relativePath(folders, path)}`),
      unlisted > 0 && `  and ${counted(unlisted, 'other')}`,
    ),
    style: sessionStyle(session),
    tags: ['session', files.length > 0 && 'changed'],
  };
}

export const LOCKED_ROW: Row = {
  key: 'locked',
  label: 'History is locked',
  description: 'select to unlock it',
  tooltip:
    'The reading key for some or all of the history is not here. Select this row to restore it from its ' +
    'backup. Nothing is overwritten, and recording goes on.',
  style: { icon: 'lock', words: '', tone: 'warning' },
  opens: 'unlockHistory',
};

export function damageRow(damage: string): Row {
  return {
    key: 'damaged',
    label: 'History is damaged',
    description: 'calls may be missing',
    tooltip: damage,
    style: { icon: 'warning', words: '', tone: 'warning' },
    opens: 'verifyJournal',
  };
}

/** How many rows a list starts with, and grows by. */
export const PAGE = 50;
/** Past this, a filter finds a call sooner than scrolling would. */
const MOST_ROWS = 1000;

export function longer(length: number): number {
  return Math.min(length + PAGE, MOST_ROWS);
}

interface List {
  id: string;
  /** Its id, filter and layout. A selected row is kept only while these are the same. */
  name: string;
  length: number;
}

/** Cuts a list to its length. The selected row stays, even once newer ones have pushed it out. */
export function pageOf(rows: Row[], { id, name, length }: List, selected?: Row): Row[] {
  const page: Row[] = rows.slice(0, length).map((row) => ({ ...row, list: name }));
  if (rows.length <= length) return page;
  if (selected?.list === name && !page.some(({ key }) => key === selected.key)) page.push({ ...selected });
  const last =
    length < MOST_ROWS
      ? { label: 'Show more', style: iconOnly('ellipsis'), opens: 'showMoreCalls' }
      : { label: 'Filter to find older calls', style: iconOnly('filter'), opens: 'filterCalls' };
  return [...page, { key: `more ${id}`, id, ...last }];
}
