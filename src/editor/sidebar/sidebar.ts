import * as vscode from 'vscode';
import { selectionSchema, type Selection } from '../../changes/review';
import type { Host } from '../../host';
import type { CallFilter, CallSummary, History } from '../../records/history';
import type { CallRecord } from '../../records/record';
import { ChangeActions } from '../changes/change-actions';
import { whoChanged } from '../changes/who-changed';
import { AttentionView } from '../attention/attention-view';
import { choose, idOf } from '../choose';
import { registerCommands } from '../commands';
import { APPLIES } from '../pages/applies';
import { openPages } from '../pages/pages';
import { exportHistory } from '../records/journal-commands';
import { TestWatch } from '../records/test-watch';
import { addVerifier } from './add-verifier';
import { callRow, sessionRow } from './call-rows';
import { CallsView } from './calls-view';
import { HelpersView } from './helpers-view';
import { JobsView } from './jobs-view';
import { copyBugReport, copyRecord, reconcile } from './record-actions';
import { optionOf, type Row } from './row';
import { runAgain, runTool } from './run-tool';

/** What a command is given: a row, an id from a page or a notification, or nothing from the Command Palette. */
type Subject = Row | string | undefined;

/** A quick-pick chooses among this many of the latest. */
const CHOICES = 500;

function chooseRow(title: string, what: string, rows: Row[]): Promise<string | undefined> {
  const empty = `${title} applies to no recent ${what}.`;
  return choose({ title, placeholder: `Choose a ${what}`, empty }, rows.map(optionOf));
}

/** Registers the four views, the pages and their commands. A view lists nothing until it shows. */
export function openSidebar(
  context: vscode.ExtensionContext,
  host: Host,
  history: History,
): vscode.Disposable {
  const { folders } = host.paths;
  const tests = new TestWatch(host.changes, history);
  const pages = openPages(context, host, history, tests);
  const changes = new ChangeActions(host, history);
  const attention = new AttentionView(host, history, context.workspaceState);
  const calls = new CallsView(history, tests, folders, context.workspaceState);
  const jobs = new JobsView(host);
  const helpers = new HelpersView(host);

  async function chooseCall(title: string, applies?: (call: CallSummary) => boolean, filter?: CallFilter) {
    const fitting = (await history.list(filter ?? {}, CHOICES)).filter((call) => applies?.(call) ?? true);
    const rows = fitting.map((call) => callRow(call, folders, Date.now(), fitting));
    return chooseRow(title, 'call', rows);
  }

  async function chooseSession(title: string) {
    const rows = (await history.sessions({}, CHOICES)).map((each) => sessionRow(each, folders, Date.now()));
    return chooseRow(title, 'session', rows);
  }

  /** A command about the given call, else the one whose page is active, else one that the user chooses. */
  const onRecord =
    (act: (record: CallRecord) => unknown, ...choosing: Parameters<typeof chooseCall>) =>
    async (...given: Subject[]) => {
      // VS Code gives undefined for a row that is being redrawn, and the page may be about another call.
      const meant = given.length > 0 ? idOf(given[0]) : pages.call.activeId;
      const id = meant ?? (await chooseCall(...choosing));
      if (id === undefined) return;
      const record = await history.get(id);
      if (!record) throw new Error('That call is not on record, or its part of the history is locked.');
      await act(record);
    };

  /** The same for a session. */
  const onSession =
    (act: (session: string) => unknown, title: string) =>
    async (...given: Subject[]) => {
      const id = (given.length > 0 ? idOf(given[0]) : pages.session.activeId) ?? (await chooseSession(title));
      if (id !== undefined) await act(id);
    };

  /** The same for a call's changes. In place of an id, a page may give a `Selection` of one file, as JSON. */
  const onChanges =
    (act: (selection: Selection) => unknown, title: string) =>
    (...given: Subject[]) =>
      typeof given[0] === 'string' && given[0].startsWith('{')
        ? act(selectionSchema.parse(JSON.parse(given[0])))
        : onRecord(({ call_id }) => act({ call: call_id }), title, APPLIES.edit)(...given);

  /** From a row, the keyboard stays in the tree, so that the arrow keys can go on to the next. */
  const onPage =
    (page: 'call' | 'session', ask: () => Promise<string | undefined>) => async (subject: Subject) => {
      const id = idOf(subject) ?? (await ask());
      if (id !== undefined) pages[page].show(id, { preserveFocus: typeof subject === 'object' });
    };

  const commands = registerCommands<Subject>(host, {
    openRecord: onPage('call', () => chooseCall('Open Record')),
    openSession: onPage('session', () => chooseSession('Open Session')),

    filterCalls: () => calls.askFilter(host.helpers),
    clearFilter: () => calls.setFilter({}),
    groupBySession: () => calls.setLayout('sessions'),
    listAsActivity: () => calls.setLayout('activity'),
    showMoreCalls: (subject) => calls.showMore(idOf(subject)),

    acknowledge(subject) {
      const id = idOf(subject);
      return id === undefined ? attention.acknowledgeSome() : attention.acknowledge(id);
    },
    acknowledgeAll: () => attention.acknowledgeAll(),
    reconcile: onRecord((record) => reconcile(host, history, record), 'Reconcile', APPLIES.unresolved, {
      health: ['effect_unknown', 'stale_catalog'],
    }),
    addVerifier: onRecord((record) => addVerifier(host, record), 'Add Verifier'),
    runAgain: onRecord((record) => runAgain(host, pages.call, record), 'Run Again', APPLIES.ended),
    showDiff: onChanges((selection) => changes.show(selection), 'Show Diff'),
    undoEdit: onChanges((selection) => changes.undo(selection), 'Undo Edits'),
    showSessionDiff: onSession((session) => changes.show({ session }), 'Show Session Diff'),
    undoSession: onSession((session) => changes.undo({ session }), 'Undo Session'),
    whoChanged: (uri) => whoChanged(history, folders, uri),
    exportRecords: () => exportHistory(host, history, calls.activeFilter),
    exportSession: onSession(
      (session) => exportHistory(host, history, { filter: { session }, inWords: 'one session' }),
      'Export Session',
    ),
    openLog: onRecord((record) => pages.logs.show(record), 'Open Whole Log', APPLIES.output),
    copyRecord: onRecord((record) => copyRecord(host, record), 'Copy as JSON'),
    copyBugReport: onRecord((record) => copyBugReport(host, record), 'Copy Bug Report'),

    runTool: (subject) => runTool(host, pages.call, idOf(subject)),
    flipSwitch: (subject) => helpers.flip(typeof subject === 'object' ? subject : undefined),
  });
  const views = [attention, calls, jobs, helpers];
  return vscode.Disposable.from(commands, tests, pages, changes, ...views);
}
