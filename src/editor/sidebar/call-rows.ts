import type { TestStatus } from '../../changes/test-status';
import type { CallSummary, SessionSummary } from '../../records/history';
import { changesOf, endingOf, testsLeftWords } from '../../records/history/words';
import { APPLIES } from '../pages/applies';
import { type StatusStyle, styleOf } from '../pages/status-style';
import { sessionTally } from '../pages/session-page';
import { mainArgumentOf, shortArgument, subjectOf } from '../pages/main-argument';
import { testStyle } from '../pages/test-wording';
import { runTimeOf } from '../pages/timeline';
import { dateAndTime, formatDuration, shortTime } from '../pages/times';
import { capitalized, dotted, lined, fileLines } from '../pages/wording';
import { iconOnly, type Row } from './row';

export function callRow(
  call: CallSummary,
  folders: readonly string[],
  now: number,
  others: readonly CallSummary[] = [],
): Row {
  const { call_id, name, kind, refusal, agent, times, exit_status } = call;
  const style = styleOf(call);
  const mainArgument = mainArgumentOf(call, folders, others);
  const ran = refusal ? undefined : runTimeOf(times);
  const took = ran === undefined ? undefined : formatDuration(ran);
  const when = shortTime(times.received, now);
  // A narrow sidebar cuts the end off, so a refusal leads. The order of the rows already tells when.
  const labelWith = (argument: string) =>
    refusal
      ? `${capitalized(refusal)}: ${subjectOf(call, argument)}`
      : dotted(subjectOf(call, argument), endingOf(call));
  const detailsWith = (argument: string) =>
    dotted(!kind && argument, testsLeftWords(call), changesOf(call), took, when);
  const short = shortArgument(call, mainArgument, endingOf(call));
  return {
    key: call_id,
    id: call_id,
    label: labelWith(short),
    description: detailsWith(short),
    spokenLabel: labelWith(mainArgument),
    spoken: detailsWith(mainArgument),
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

function sessionStyle(
  { needs_attention, open }: SessionSummary,
  tests: StatusStyle | undefined,
): StatusStyle {
  if (needs_attention > 0) return { icon: 'warning', words: 'session', tone: 'warning' };
  return { ...(open > 0 ? iconOnly('loading~spin') : (tests ?? iconOnly('hubot'))), words: 'session' };
}

export function sessionRow(
  session: SessionSummary,
  folders: readonly string[],
  now: number,
  status?: TestStatus,
): Row {
  const { session_id, agent, first_at, files } = session;
  const tests = status && testStyle(status);
  return {
    key: `session ${session_id}`,
    id: session_id,
    label: agent,
    description: dotted(tests?.words, sessionTally(session), shortTime(first_at, now)),
    tooltip: lined(
      dotted(agent, `begun ${dateAndTime(first_at)}`),
      tests && dotted(capitalized(tests.words), status.run.command),
      sessionTally(session),
      ...fileLines(folders, files),
    ),
    style: sessionStyle(session, tests),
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
