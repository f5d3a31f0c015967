import type { MissedQuestion } from '../../approvals/missed-questions';
import { wasReconciled } from '../../calls/reconciliation/unresolved-effects';
import { whyNoRerun } from '../../calls/rerun';
import type { TestResult } from '../../health/test-runs/judge';
import { isTerminal } from '../../records/events';
import { type CallSummary, needsAttention, summarize } from '../../records/history/summary';
import { verbOf } from '../../records/history/words';
import type { CallRecord } from '../../records/record';
import { callChanges, type IsUndone } from './changes-section';
import { APPLIES } from './applies';
import { causeOf } from './command-output';
import { argumentsSection, type LiveOutput, liveSection, resultSection, stderrSection } from './contents';
import { type Content, html, type Html } from './html';
import { layersOf } from './layers';
import { styleOf } from './status-style';
import { list, badge, button, facts, mark, note, section, type PageCommand } from './components';
import { mainArgumentOf, shortArgument, subjectOf } from './main-argument';
import { phasesOf, runTimeOf, timeline } from './timeline';
import { dateAndTime, formatDuration, timeOfDay } from './times';
import { canReconcile, decisionText, nextForMissed, verdictOf } from './verdict';
import { dotted, inWords } from './wording';

function header(record: CallRecord, call: CallSummary, folders: readonly string[]): Html {
  const { name, agent, session_id, times, exit_status, exit_signal } = record;
  const ran = call.refusal ? undefined : runTimeOf(times);
  const about = dotted(
    call.kind && (record.native ? `its own ${name}` : name),
    dateAndTime(times.received),
    ran !== undefined &&
      (record.decision?.left_to_prompt
        ? `${formatDuration(ran)} with the wait at its prompt`
        : `ran ${formatDuration(ran)}`),
    exit_status !== null && `exit status ${exit_status}`,
    exit_signal && `ended by ${exit_signal}`,
  );
  return html`<h1>
      ${call.kind === 'command' ? 'Command' : (verbOf(call) ?? name)}
      <code>${mainArgumentOf(call, folders)}</code>
    </h1>
    ${note([button('link', 'openSession', session_id, agent), ' · ', about])}`;
}

function testCounts({ passed, failed, skipped }: TestResult): string {
  const counts = Object.entries({ failed, passed, skipped }).filter(([, count]) => count > 0);
  return `Tests: ${counts.map(([how, count]) => `${count.toLocaleString('en')} ${how}`).join(', ') || 'none ran'}.`;
}

function verdict(record: CallRecord, call: CallSummary, missed?: MissedQuestion): Html {
  const style = styleOf(call);
  const cause = causeOf(record);
  const { sentence, next } = verdictOf(record);
  return html`<div class="verdict ${style.tone}" role="status">
    <p>${badge(style)} ${sentence}</p>
    ${record.tests && html`<p>${testCounts(record.tests)}</p>`}
    ${cause && html`<p class="cause">${cause}</p>`}
    <p>
      <strong>Next:</strong>
      ${missed ? nextForMissed(missed) : next}${record.acknowledged && ' You have acknowledged this.'}
    </p>
  </div>`;
}

/** What the next step calls for comes first, and stands out. */
function actions(record: CallRecord, call: CallSummary, missed?: MissedQuestion): Html {
  const { call_id, helper, health, state, job } = record;
  const ended = isTerminal(state);
  const secondary = (applies: boolean, command: PageCommand, label: string, id = call_id) =>
    applies && button('secondary', command, id, label);
  const primary = (applies: boolean, command: PageCommand, label: string, id = call_id) =>
    applies && button('primary', command, id, label);
  const helperAtFault = health === 'protocol_error' || health === 'stale_catalog';
  const buttons = [
    primary(state === 'awaiting_approval' || (missed !== undefined && !missed.answer), 'review', 'Review…'),
    primary(canReconcile(record) && !wasReconciled(record), 'reconcile', 'Reconcile…'),
    helper !== null && primary(health === 'needs_auth', 'signIn', 'Sign In', helper),
    helper !== null && secondary(helperAtFault, 'showHelperOutput', 'Show Helper Output', helper),
    secondary(needsAttention(record), 'acknowledge', 'Acknowledge'),
    secondary(APPLIES.logged(call), 'showJobOutput', 'Follow Output'),
    secondary(APPLIES.output(call), 'openLog', 'Open Whole Log'),
    secondary(job && !ended && !record.native, 'cancelJob', 'Cancel Job'),
    secondary(ended && health !== null && health !== 'healthy', 'addVerifier', 'Add Verifier…'),
    secondary(wasReconciled(record), 'reconcile', 'Correct Finding…'),
    secondary(APPLIES.ended(call) && !whyNoRerun(record) && !record.discovery, 'runAgain', 'Run Again'),
    secondary(true, 'copyRecord', 'Copy as JSON'),
    secondary(true, 'copyBugReport', 'Copy Bug Report'),
  ];
  return html`<div class="actions" role="group" aria-label="Actions">${buttons}</div>`;
}

function evidence(record: CallRecord): Content {
  if (record.health === null) return undefined;
  const rows = layersOf(record.evidence).map(
    ({ name, tone, finding, details }) =>
      html`<tr>
        <th scope="row">${name}</th>
        <td class="wide">${tone !== 'neutral' && mark(tone)}${finding}${details !== '' && note(details)}</td>
      </tr>`,
  );
  const later = record.notes.map(({ at, text }) => `${dateAndTime(at)}: ${text}`);
  const table = html`<table class="ruled">
    ${rows}
  </table>`;
  return section('Evidence', table, later.length > 0 && [html`<h3>Learnt later</h3>`, list(later)]);
}

function approval({ decision, times }: CallRecord): Content {
  if (!decision) return undefined;
  const at = times.authorized ?? times.ended;
  const details = facts([
    ['Decision', decisionText(decision)],
    [decision.by === 'rule' ? 'Rule' : 'Covers', decision.rule],
    ['Reason', decision.reason],
    ['Target', html`<code class="clamped">${decision.target}</code>`],
    ['Time', at !== undefined && timeOfDay(at)],
  ]);
  return section('Approval', details);
}

function footer({ call_id, state, outcome, health, debug }: CallRecord): Html {
  const line = dotted(
    `Call ${call_id}`,
    inWords(state),
    outcome && `outcome ${outcome}`,
    health && `health ${health}`,
    debug && 'made in debug mode',
  );
  return html`<footer>${note(line)}</footer>`;
}

export function renderCall(
  record: CallRecord,
  folders: readonly string[],
  now: number,
  isUndone?: IsUndone,
  live: LiveOutput = {},
  question?: MissedQuestion,
) {
  const call = summarize(record);
  // While the call is open at its agent's own prompt, that is where to answer.
  const missed = isTerminal(record.state) ? question : undefined;
  const phases = phasesOf(record.times, now);
  return {
    title: subjectOf(call, shortArgument(call, mainArgumentOf(call, folders))),
    running: !isTerminal(record.state),
    sections: [
      header(record, call, folders),
      verdict(record, call, missed),
      actions(record, call, missed),
      callChanges(record, folders, isUndone),
      liveSection(live),
      resultSection(record),
      stderrSection(record),
      argumentsSection(record),
      approval(record),
      phases.length > 0 && section('Timeline', timeline(phases)),
      evidence(record),
      footer(record),
    ],
  };
}
