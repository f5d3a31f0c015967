import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { UnresolvedEffects } from '../../calls/reconciliation/unresolved-effects';
import type { HelperStatus } from '../../helpers/lifecycle/status';
import type { Host } from '../../host';
import type { CallEvent } from '../../records/events';
import type { CallSummary, History } from '../../records/history';
import { chooseMany } from '../choose';
import { listen } from '../listen';
import { HEAD_START_MS, Throttle } from '../throttle';
import { mainArgumentOf } from '../pages/main-argument';
import { shortTime } from '../pages/times';
import { counted, dotted } from '../pages/wording';
import { fitting, MOST_CALLS, questionRow } from './attention-rows';
import { callRow } from './call-rows';
import { helperRow, problemOf } from './helper-rows';
import { failureRow, type ViewContent, LiveView } from './live-view';
import { iconOnly, type Row } from './row';

const AFTER_ACTIVATION_MS = 2000;
const HAD_CALLS_KEY = 'callkeeper.attention.hadCalls';

const READING: Row = { key: 'reading', label: 'Reading the history…', style: iconOnly('loading~spin') };

/** Whether an event can make a call need attention, or stop it from needing any. */
function mayMatter(event: CallEvent): boolean {
  if (event.kind === 'acknowledged' || event.kind === 'evidence') return true;
  const { request, effect, outcome } = ('evidence' in event && event.evidence) || {};
  return (
    [effect, outcome].some((check) => check?.receipt?.status === 'failed') || request?.reply?.kind === 'lost'
  );
}

/**
 * The Needs Attention view, and the badge. The badge must be right while the view is hidden, so the
 * history is then read only when there is a reason to think that it holds something.
 */
export class AttentionView implements vscode.Disposable {
  private readonly view = new LiveView('attention', () => this.list());
  private readonly reading = new Throttle(() => this.read());
  private readonly parts: vscode.Disposable;
  private calls: CallSummary[] = [];
  /** Says why `calls` may not be all, so that an empty view never claims too much. */
  private caveat: Row | undefined = READING;
  private hasWaited = false;
  /** For each helper, the trouble that the user has seen. Another trouble needs attention again. */
  private readonly seen = new Map<string, string>();

  constructor(
    private readonly host: Host,
    private readonly history: History,
    private readonly memory: vscode.Memento,
  ) {
    const firstLook = setTimeout(() => this.mayHaveCalls() && this.reading.request(), AFTER_ACTIVATION_MS);
    const readIfVisible = () => this.view.tree.visible && this.reading.request();
    this.parts = vscode.Disposable.from(
      this.view,
      this.reading,
      new vscode.Disposable(() => clearTimeout(firstLook)),
      this.view.tree.onDidChangeVisibility(readIfVisible),
      listen(history, 'change', readIfVisible),
      listen(host.journal, 'event', (event: CallEvent) => mayMatter(event) && this.reading.request()),
      listen(host.approvals, 'change', () => this.changed()),
      listen(host.helpers, 'change', () => this.changed()),
    );
  }

  /** Takes a call's id or a helper's name. */
  acknowledge(id: string): void {
    const helper = this.troubled().find(({ name }) => name === id);
    if (helper) this.seen.set(id, problemOf(helper) ?? '');
    else {
      this.host.calls.acknowledge(id);
      this.reading.runNow();
    }
    this.changed();
  }

  async acknowledgeSome(): Promise<void> {
    await this.read();
    const options = this.troubleRows().map(({ id = '', label, description, style }) => ({
      value: id,
      label,
      description,
      icon: style.icon,
    }));
    const prompt = {
      title: 'Acknowledge',
      placeholder: 'Which have you seen?',
      empty: 'Nothing to acknowledge.',
    };
    for (const id of (await chooseMany(prompt, options)) ?? []) this.acknowledge(id);
  }

  dispose(): void {
    this.parts.dispose();
  }

  private mayHaveCalls(): boolean {
    const { paths, journal } = this.host;
    return this.memory.get(HAD_CALLS_KEY, false) || new UnresolvedEffects(paths, journal).all().length > 0;
  }

  private async read(): Promise<undefined> {
    if (!this.hasWaited) {
      await sleep(HEAD_START_MS);
      this.hasWaited = true;
      this.changed();
    }
    try {
      const { calls, caveat } = fitting(await this.history.list({ needsAttention: true }, MOST_CALLS + 1));
      this.calls = calls;
      this.caveat = caveat;
    } catch (error) {
      this.caveat = failureRow(error);
    }
    const hasCalls = this.calls.length > 0;
    if (hasCalls !== this.memory.get(HAD_CALLS_KEY, false)) void this.memory.update(HAD_CALLS_KEY, hasCalls);
    this.changed();
  }

  private changed(): void {
    const value = this.host.approvals.waiting().length + this.troubled().length + this.calls.length;
    const tooltip = `${counted(value, 'item')} ${value === 1 ? 'needs' : 'need'} attention`;
    if (value !== (this.view.tree.badge?.value ?? 0)) this.view.tree.badge = { value, tooltip };
    this.view.refresh();
  }

  private troubled(): HelperStatus[] {
    return this.host.helpers.status().filter((helper) => {
      const trouble = problemOf(helper);
      if (trouble === undefined && helper.state.kind === 'running') this.seen.delete(helper.name);
      return trouble !== undefined && trouble !== this.seen.get(helper.name);
    });
  }

  private troubleRows(): Row[] {
    const { folders } = this.host.paths;
    const now = Date.now();
    const helpers = this.troubled().map((helper) => {
      const row = helperRow(helper, now);
      return { ...row, tags: [...(row.tags ?? []), 'attention'], opens: 'showHelperOutput' };
    });
    const calls = this.calls.map((call) => {
      const row = callRow(call, folders, now);
      const description = dotted(
        row.style.words,
        mainArgumentOf(call, folders),
        shortTime(call.times.received, now),
      );
      return { ...row, description, spoken: description };
    });
    return [...helpers, ...calls];
  }

  /**
   * It never waits for the history, since a question must show at once. Questions come first, so that
   * nothing else can move a row while its Allow is being aimed at.
   */
  private list(): ViewContent {
    const { approvals, paths } = this.host;
    if (this.caveat === READING) this.reading.request();
    const questions = approvals.waiting().map((question) => questionRow(question, paths.folders));
    const troubles = this.hasWaited ? this.troubleRows() : [];
    return { rows: [...questions, ...troubles, ...(this.caveat ? [this.caveat] : [])] };
  }
}
