import type { TestStatus } from '../../changes/test-status';
import type { CallSummary, SessionSummary } from '../../records/history';
import { MOST_FILES } from '../../records/history/sessions';
import { ranCommand } from '../../records/history/sessions';
import { counted } from '../../text/counted';
import { sessionChanges, type IsUndone } from './changes-section';
import { type Content, html, type Html } from './html';
import { type StatusStyle, styleOf } from './status-style';
import { list, button, mark, note, section, type PageContent } from './components';
import { testVerdict } from './test-verdict';
import { runTimeOf } from './timeline';
import { dateAndTime, formatDuration } from './times';
import { waterfall } from './waterfall';
import { dotted } from './wording';

/** How many of a session's latest calls its figures are taken from. */
export const CALLS_MEASURED = 2000;
/** How many rows a list on the page has. */
const ROWS = 200;

/** What a session did, in a line. */
export function sessionTally({
  calls,
  failed,
  open,
  needs_attention,
  commands,
  files,
}: SessionSummary): string {
  return dotted(
    failed > 0
      ? `${failed.toLocaleString('en')} of ${counted(calls, 'call')} failed`
      : counted(calls, 'call'),
    needs_attention > 0 && `${needs_attention} ${needs_attention === 1 ? 'needs' : 'need'} attention`,
    open > 0 && `${open} open`,
    files.length > 0 &&
      `${files.length >= MOST_FILES ? 'at least ' : ''}${counted(files.length, 'file')} changed`,
    commands > 0 && counted(commands, 'command'),
  );
}

function latestOf(shown: number, all: number, noun: string): Content {
  return shown < all && note(`The latest ${shown.toLocaleString('en')} of ${counted(all, noun)}.`);
}

function median(sorted: number[]): number | undefined {
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

/**
 * The most called tool first, each with its commonest state first. Times run from dispatch to the end. p95 is by
 * nearest rank, so it is a duration that a call really had.
 */
export function toolFigures(calls: readonly CallSummary[]) {
  const figures = [...new Set(calls.map(({ name }) => name))].map((name) => {
    const own = calls.filter((call) => call.name === name);
    const counts = new Map<StatusStyle, number>();
    for (const style of own.map(styleOf)) counts.set(style, (counts.get(style) ?? 0) + 1);
    const states = [...counts].sort(([, a], [, b]) => b - a);
    const times = own.flatMap((call) => runTimeOf(call.times) ?? []).sort((a, b) => a - b);
    const p95 = times[Math.ceil(times.length * 0.95) - 1];
    return { name, calls: own.length, states, median: median(times), p95 };
  });
  return figures.sort((a, b) => b.calls - a.calls || a.name.localeCompare(b.name));
}

function toolTable(calls: readonly CallSummary[]): Html {
  const time = (ms: number | undefined) =>
    html`<td class="number">${ms === undefined ? '–' : formatDuration(ms)}</td>`;
  const rows = toolFigures(calls).map(
    ({ name, calls, states, median, p95 }) =>
      html`<tr>
        <th scope="row" title="${name}">${name}</th>
        <td class="number">${calls}</td>
        <td class="wide">
          ${states.map(([{ tone, words }, count]) => html`<span class="badge">${mark(tone)}${count} ${words}</span> `)}
        </td>
        ${time(median)}${time(p95)}
      </tr>`,
  );
  return html`<table class="ruled">
    <thead>
      <tr>
        <th>Tool</th>
        <th class="number">Calls</th>
        <th>States</th>
        <th class="number">Median</th>
        <th class="number">p95</th>
      </tr>
    </thead>
    ${rows}
  </table>`;
}

function commandsRun({ commands }: SessionSummary, calls: readonly CallSummary[]): Content {
  const ran = calls.filter(ranCommand);
  const items = ran
    .slice(0, ROWS)
    .reverse()
    .map((call) => {
      const ending = call.exit_status === undefined ? styleOf(call).words : `exit status ${call.exit_status}`;
      const link = button('link', 'openRecord', call.call_id, html`<code>${call.mainArgument}</code>`);
      return html`${link} <span class="note">${ending}</span>`;
    });
  return (
    items.length > 0 && section('Commands run', latestOf(items.length, commands, 'command'), list(items))
  );
}

/** `calls` are newest first. */
export function renderSession(
  session: SessionSummary,
  calls: readonly CallSummary[],
  folders: readonly string[],
  now: number,
  isUndone?: IsUndone,
  tests?: TestStatus,
): PageContent {
  const drawn = calls.slice(0, ROWS).reverse();
  return {
    title: `${session.agent} (session)`,
    running: session.open > 0,
    sections: [
      html`<h1>${session.agent}</h1>
        ${note(dotted(`Session begun ${dateAndTime(session.first_at)}`, sessionTally(session)))}`,
      testVerdict(session, tests, folders),
      sessionChanges(session, calls, folders, isUndone),
      section('Tools', latestOf(calls.length, session.calls, 'call'), toolTable(calls)),
      section('Calls', latestOf(drawn.length, session.calls, 'call'), waterfall(drawn, folders, now)),
      commandsRun(session, calls),
      html`<footer>${note(`Session ${session.session_id}`)}</footer>`,
    ],
  };
}
