import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { UnresolvedEffects } from '../../calls/reconciliation/unresolved-effects';
import type { HelperStatus } from '../../helpers/lifecycle/status';
import type { Host } from '../../host';
import type { CallEvent } from '../../records/events';
import type { CallSummary, History } from '../../records/history';
import { chooseMany } from '../choose';
import { listen } from '../listen';
import { Throttle } from '../throttle';
import { counted, dotted } from '../pages/wording';
import { fitting, MOST_CALLS, questionRow } from './attention-rows';
import { callRow } from './call-rows';
import { helperRow, problemOf } from './helper-rows';
import { failureRow, type ViewContent, LiveView } from './live-view';
import { iconOnly, optionOf, type Row } from './row';
import { SilentHooks } from './silent-hooks';

const AFTER_ACTIVATION_MS = 2000;
/** The first reading covers the whole history, so it lets the other views read their first rows before it. */
const FIRST_READ_DELAY_MS = 250;
const HAD_CALLS_KEY = 'callkeeper.attention.hadCalls';

const READING: Row = { key: 'reading', label: 'Reading the history…', style: iconOnly('loading~spin') };

/** Whether an event can make a call need attention, or stop it from needing any. */
function mayMatter(event: CallEvent): boolean {
  if (event.kind === 'acknowledged' || event.kind === 'evidence') return true;
  const { request, effect, outcome } = ('evidence' in event && event.evidence) || {};
  const hasFailed = effect?.receipt?.status === 'failed' || outcome?.receipt?.status === 'failed';
  return hasFailed || request?.reply?.kind === 'lost';
}

/**
 * The Needs Attention view, and the badge. The badge must be right while the view is hidden, so the
 * history is then read only when there is a reason to think that it holds something.
 */
export class AttentionView extends LiveView {
  private readonly reader = new Throttle(() => this.read());
  private readonly hooks: SilentHooks;
  private calls: CallSummary[] = [];
  /** A row that says why `calls` may be incomplete, so that an empty view is not taken for "all is well". */
  private caveat: Row | undefined = READING;
  /** For each helper, the problem that the user has acknowledged. A different one needs attention again. */
  private readonly seen = new Map<string, string>();

  constructor(
    private readonly host: Pick<Host, 'paths' | 'journal' | 'approvals' | 'helpers' | 'calls'>,
    private readonly history: History,
    private readonly workspaceState: vscode.Memento,
  ) {
    super('callkeeper.attention');
    this.hooks = new SilentHooks(host.paths.home, () => this.changed());
    const mayHaveCalls = () =>
      workspaceState.get(HAD_CALLS_KEY, false) ||
      new UnresolvedEffects(host.paths, host.journal).all().length > 0;
    const firstRead = setTimeout(
      () => (mayHaveCalls() ? this.reader.request() : this.changed()),
      AFTER_ACTIVATION_MS,
    );
    const readIfVisible = () => this.tree.visible && this.reader.request();
    this.subscriptions.push(
      this.reader,
      this.hooks,
      new vscode.Disposable(() => clearTimeout(firstRead)),
      this.tree.onDidChangeVisibility(readIfVisible),
      listen(history, 'change', readIfVisible),
      listen(host.journal, 'event', (event: CallEvent) => mayMatter(event) && this.reader.request()),
      listen(host.approvals, 'change', () => this.changed()),
      listen(host.helpers, 'change', () => this.changed()),
    );
  }

  /** Takes a call's id, a helper's name or the id of a row about hooks. */
  acknowledge(id: string): void {
    const helper = this.brokenHelpers().find(({ name }) => name === id);
    if (helper) this.seen.set(id, problemOf(helper) ?? '');
    else if (!this.hooks.acknowledge(id)) {
      this.host.journal.append({ kind: 'acknowledged', call_id: id, at: Date.now() });
      this.reader.runNow();
    }
    this.changed();
  }

  async acknowledgeSome(): Promise<void> {
    await this.read();
    const options = this.problemRows().map(optionOf);
    const empty = 'Nothing to acknowledge.';
    const prompt = { title: 'Acknowledge', placeholder: 'Which have you seen?', empty };
    for (const id of (await chooseMany(prompt, options)) ?? []) this.acknowledge(id);
  }

  private async read(): Promise<undefined> {
    if (this.caveat === READING) await sleep(FIRST_READ_DELAY_MS);
    try {
      const { calls, caveat } = fitting(await this.history.list({ needsAttention: true }, MOST_CALLS + 1));
      this.calls = calls;
      this.caveat = caveat;
    } catch (error) {
      this.caveat = failureRow(error);
    }
    const hasCalls = this.calls.length > 0;
    if (hasCalls !== this.workspaceState.get(HAD_CALLS_KEY, false))
      void this.workspaceState.update(HAD_CALLS_KEY, hasCalls);
    this.changed();
  }

  private changed(): void {
    const value =
      this.host.approvals.waiting().length +
      this.brokenHelpers().length +
      this.hooks.rows().length +
      this.calls.length;
    const tooltip = `${counted(value, 'item')} ${value === 1 ? 'needs' : 'need'} attention`;
    if (value !== (this.tree.badge?.value ?? 0)) this.tree.badge = { value, tooltip };
    this.refresh();
  }

  private brokenHelpers(): HelperStatus[] {
    return this.host.helpers.status().filter((helper) => {
      const problem = problemOf(helper);
      if (problem === undefined && helper.state.kind === 'running') this.seen.delete(helper.name);
      return problem !== undefined && problem !== this.seen.get(helper.name);
    });
  }

  private problemRows(): Row[] {
    const { folders } = this.host.paths;
    const now = Date.now();
    const helpers = this.brokenHelpers().map((helper) => {
      const row = helperRow(helper, now);
      return { ...row, tags: [...(row.tags ?? []), 'attention'], opens: 'showHelperOutput' };
    });
    const calls = this.calls.map((call) => callRow(call, folders, now));
    return [...helpers, ...this.hooks.rows(), ...calls];
  }

  /**
   * It never waits for the history, since a question must show at once. Questions come first, so that other
   * rows cannot move one just as the user clicks Allow.
   */
  protected list(): ViewContent {
    const { approvals, paths } = this.host;
    if (this.caveat === READING) this.reader.request();
    const questions = approvals.waiting().map((question) => questionRow(question, paths.folders));
    return { rows: [...questions, ...this.problemRows(), ...(this.caveat ? [this.caveat] : [])] };
  }
}
