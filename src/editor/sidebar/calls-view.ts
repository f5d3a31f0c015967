import * as vscode from 'vscode';
import { messageOf } from '../../errors/caught';
import type { Helpers } from '../../helpers/helpers';
import type { CallFilter, CallSummary, History, SessionSummary } from '../../records/history';
import { sessionOf, sumSessions } from '../../records/history/sessions';
import { summarize } from '../../records/history/summary';
import { listen } from '../listen';
import { startOfDay } from '../pages/times';
import { plainLine } from '../plain-text';
import type { TestWatch } from '../records/test-watch';
import { CALLS_LAYOUT, type Layout } from '../view-state';
import { askFilter, describeFilter } from './call-filter';
import { callRow, damageRow, LOCKED_ROW, longer, PAGE, pageOf, sessionRow } from './call-rows';
import { foldRows, foldsUnder } from './folding';
import { type ViewContent, LiveView } from './live-view';
import type { Row } from './row';

/** The id of the top-level list. A session's list has the session's id. */
const TOP = '';

/** The Calls view: the latest calls that match its filter, by session or in one list. */
export class CallsView extends LiveView {
  private readonly lengths = new Map<string, number>();
  private layout: Layout;
  private filter: CallFilter = {};
  /** The first summing of the sessions under this filter. It reads the whole history; later ones are quick. */
  private summing: { done: boolean } | undefined;
  private damage: string | undefined;

  constructor(
    private readonly history: History,
    private readonly tests: TestWatch,
    private readonly folders: readonly string[],
    private readonly workspaceState: vscode.Memento,
  ) {
    super('callkeeper.calls');
    this.subscriptions.push(
      listen(history, 'change', () => this.refresh()),
      listen(tests, 'change', () => this.refresh()),
    );
    this.layout = CALLS_LAYOUT.read(workspaceState) ?? 'sessions';
    this.setFilter({});
  }

  /** Undefined if it lets every call through. */
  get activeFilter(): { filter: CallFilter; inWords: string } | undefined {
    const inWords = describeFilter(this.filter);
    return inWords === '' ? undefined : { filter: this.filter, inWords };
  }

  async askFilter(helpers: Helpers): Promise<void> {
    this.setFilter(await askFilter(this.filter, { helpers, history: this.history }));
  }

  setFilter(filter: CallFilter): void {
    const inWords = describeFilter(filter);
    this.filter = filter;
    this.tree.description = plainLine(inWords);
    void vscode.commands.executeCommand('setContext', 'callkeeper.calls.filtered', inWords !== '');
    this.begin();
  }

  async setLayout(layout: Layout): Promise<void> {
    this.layout = layout;
    this.begin();
    await CALLS_LAYOUT.write(this.workspaceState, layout);
  }

  showMore(list = TOP): void {
    this.lengths.set(list, longer(this.lengthOf(list)));
    this.redraw();
  }

  private begin(): void {
    this.lengths.clear();
    this.summing = undefined;
    void vscode.commands.executeCommand('setContext', 'callkeeper.calls.layout', this.layout);
    this.redraw();
  }

  private lengthOf(list: string): number {
    return this.lengths.get(list) ?? PAGE;
  }

  protected async list(): Promise<ViewContent> {
    const { history, filter, layout } = this;
    const length = this.lengthOf(TOP);
    const recent = await history.list(filter, length + 1);
    const caveats = (await history.status()) === 'locked' ? [LOCKED_ROW] : [];
    if (this.damage) caveats.push(damageRow(this.damage));
    this.lookForDamage();
    if (layout === 'activity') return { rows: [...caveats, ...(await this.callRows(TOP, recent))] };

    const isAll = recent.length <= length;
    const summed = !isAll && this.hasSummed(filter);
    const sessions = summed
      ? await history.sessions(filter, length + 1)
      : sumSessions(recent.map((call) => sessionOf(call)));
    const rows = this.sessionRows(sessions, recent, filter).map((row) =>
      isAll || summed ? row : { ...row, description: 'counting its calls…', tooltip: undefined },
    );
    return { rows: [...caveats, ...this.paged(TOP, rows)] };
  }

  /** The rows do not wait for this, since it may read the whole journal. */
  private lookForDamage(): void {
    void this.history
      .damage()
      .catch(messageOf)
      .then((damage) => {
        if (damage === this.damage) return;
        this.damage = damage;
        this.refresh();
      });
  }

  /** Starts the first summing if need be. The latest calls are shown, and kept up, meanwhile. */
  private hasSummed(filter: CallFilter): boolean {
    if (!this.summing) {
      const summing = { done: false };
      this.summing = summing;
      // If it fails, so does the next listing, which shows why.
      void Promise.allSettled([this.history.sessions(filter, 1)]).then(() => {
        summing.done = true;
        this.refresh();
      });
    }
    return this.summing.done;
  }

  private async callRows(list: string, calls: CallSummary[]): Promise<Row[]> {
    const jobs = await this.earlierJobs(calls.slice(0, this.lengthOf(list)));
    const all = [...calls, ...jobs];
    const rowOf = (call: CallSummary) => callRow(call, this.folders, Date.now(), all);
    // Another session's job has its row there, and a filter shows only what matches.
    const parents = this.isFiltered
      ? []
      : jobs.filter(({ session_id }) => list === TOP || session_id === list);
    return foldRows(this.paged(list, calls.map(rowOf)), all, parents.map(rowOf));
  }

  /** The jobs that these calls wait for, and that are not among them. */
  private async earlierJobs(calls: CallSummary[]): Promise<CallSummary[]> {
    // A refused wait may name a job that never was, and looking for that would read the whole history.
    const ids = new Set(calls.flatMap((call) => (!call.refusal && foldsUnder(call)) || []));
    for (const { call_id } of calls) ids.delete(call_id);
    const records = await Promise.all([...ids].map((id) => this.history.get(id)));
    return records.flatMap((record) => (record ? summarize(record) : []));
  }

  private get isFiltered(): boolean {
    return describeFilter(this.filter) !== '';
  }

  /** Newest first by when they began, so that two agents at work do not keep changing places. */
  private sessionRows(sessions: SessionSummary[], recent: CallSummary[], filter: CallFilter): Row[] {
    const now = Date.now();
    const active = sessions[0];
    // Cut by latest activity before sorting by start, so that the session left out is the least recently
    // active.
    const listed = sessions.slice(0, this.lengthOf(TOP)).sort((a, b) => b.first_at - a.first_at);
    return [...listed, ...sessions.slice(listed.length)].map((session) => {
      const { session_id: id, first_at, calls } = session;
      const length = this.lengthOf(id);
      const known = recent.filter(({ session_id }) => session_id === id);
      const enough = known.length >= Math.min(calls, length + 1);
      const readOwn = () => this.history.list({ ...filter, session: id, since: first_at }, length + 1);
      const rows = async () => this.callRows(id, enough ? known : await readOwn());
      const stamp = [session, known, length, startOfDay(now)];
      const expanded = session === active || calls <= known.length;
      // Under a filter, the last run that matches need not be the session's last.
      const tests = session.tests && !this.isFiltered ? this.tests.statusOf(session.tests) : undefined;
      const row = sessionRow(session, this.folders, now, tests);
      // VS Code keeps a key folded as it was, which would hide what a new filter has found.
      return { ...row, key: `${row.key} ${JSON.stringify(filter)}`, children: { stamp, expanded, rows } };
    });
  }

  private paged(id: string, rows: Row[]): Row[] {
    const name = JSON.stringify([id, this.layout, this.filter]);
    return pageOf(rows, { id, name, length: this.lengthOf(id) }, this.selected);
  }
}
