import * as vscode from 'vscode';
import type { Host } from '../../host';
import type { History } from '../../records/history';
import { counted } from '../../text/counted';
import { chooseMany } from '../choose';
import { listen } from '../listen';
import { LiveView, type ViewContent } from '../sidebar/live-view';
import { optionOf } from '../sidebar/row';
import { Throttle } from '../throttle';
import { Attention } from './attention';
import { AttentionStatus } from './attention-status';
import { countNeeds, type Item } from './summary';

const AFTER_ACTIVATION_MS = 2000;
/** With time alone an agent comes to be stuck, a flood's rate moves, and a late approval lapses. */
const TICK_MS = 15_000;

const setContext = (key: string, value: boolean) =>
  void vscode.commands.executeCommand('setContext', `callkeeper.attention.${key}`, value);

/** An answer is owed to a missed question, so it is never swept away with the rest. */
const isSweepable = ({ acknowledge, topic }: Item) => acknowledge !== undefined && topic !== 'missed';

/** The Needs Attention view, with its badge and status item, which stay right while it is hidden. */
export class AttentionView extends LiveView {
  private readonly attention: Attention;
  private readonly status = new AttentionStatus();
  private readonly drawing = new Throttle(() => this.draw());
  private canSweep = false;

  constructor(host: Host, history: History, workspaceState: vscode.Memento) {
    super('callkeeper.attention');
    const attention = (this.attention = new Attention(host, history, workspaceState));
    const firstRead = setTimeout(() => attention.reread(), AFTER_ACTIVATION_MS);
    // What another process records reaches this one only through the history.
    const followHistory = () => (this.tree.visible || !host.socket) && attention.reread();
    setContext('open', true);
    this.subscriptions.push(
      attention,
      this.status,
      this.drawing,
      new vscode.Disposable(() => (clearTimeout(firstRead), setContext('open', false))),
      this.tree.onDidChangeVisibility(followHistory),
      listen(history, 'change', followHistory),
      listen(attention, 'change', () => (this.drawing.request(), this.refresh())),
    );
  }

  /** Takes a row's id, or that of a call which is not on the list. */
  acknowledge(id: string): void {
    const item = this.items().find(({ row, acknowledge }) => acknowledge && row.id === id);
    if (item) this.sweep([item]);
    else if (/^[\da-f]{16}$/.test(id)) this.attention.acknowledgeCall(id);
  }

  async acknowledgeSome(): Promise<void> {
    await this.attention.read();
    const items = this.items().filter(({ acknowledge }) => acknowledge);
    const options = items.map((item) => ({ ...optionOf(item.row), value: item }));
    const empty = 'Nothing to acknowledge.';
    this.sweep(
      (await chooseMany({ title: 'Acknowledge', placeholder: 'Which have you seen?', empty }, options)) ?? [],
    );
  }

  acknowledgeAll(): void {
    this.sweep(this.items().filter(isSweepable));
  }

  /** It never waits for the history, since a question must show at once. */
  protected list(): ViewContent {
    if (this.attention.isRead) void this.attention.lookForDamage();
    else this.attention.reread();
    const rows = this.items().map(({ row, acknowledge }) =>
      acknowledge ? { ...row, tags: [...(row.tags ?? []), 'attention'] } : row,
    );
    return { rows, staleIn: TICK_MS };
  }

  private items(): Item[] {
    return this.attention.items(Date.now());
  }

  private sweep(items: readonly Item[]): void {
    for (const { acknowledge } of items) acknowledge?.();
    this.attention.emit('change');
  }

  private draw(): number {
    const items = this.items();
    const value = countNeeds(items);
    const tooltip = `${counted(value, 'item')} ${value === 1 ? 'needs' : 'need'} attention`;
    if (value !== (this.tree.badge?.value ?? 0)) this.tree.badge = { value, tooltip };
    this.status.show(items);
    if (items.some(isSweepable) !== this.canSweep) setContext('canSweep', (this.canSweep = !this.canSweep));
    return TICK_MS;
  }
}
