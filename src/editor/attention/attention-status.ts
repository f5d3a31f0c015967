import type * as vscode from 'vscode';
import { capitalized, lined } from '../pages/wording';
import { NEEDS_A_PERSON, statusItem } from '../status-item';
import { summarize, type Item } from './summary';

const PARTS_SHOWN = 4;

/** Says in the status bar what Needs Attention holds. */
export class AttentionStatus implements vscode.Disposable {
  private readonly item = statusItem('attention', 'Callkeeper Needs Attention');
  private shown = '';

  constructor() {
    this.item.command = 'callkeeper.attention.focus';
  }

  show(items: readonly Item[]): void {
    const { parts, isUrgent } = summarize(items);
    if (parts.join() === this.shown) return;
    this.shown = parts.join();
    if (parts.length === 0) return this.item.hide();
    const more = parts.length > PARTS_SHOWN ? [`+${parts.length - PARTS_SHOWN}`] : [];
    this.item.text = `$(inbox) ${[...parts.slice(0, PARTS_SHOWN), ...more].join(' · ')}`;
    this.item.tooltip = lined('Since you last acknowledged, in Callkeeper:', ...parts.map(capitalized));
    this.item.backgroundColor = isUrgent ? NEEDS_A_PERSON : undefined;
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}
