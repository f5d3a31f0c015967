import * as vscode from 'vscode';
import type { LiveConfig, PendingConfig } from '../../config/live-config';
import { choose } from '../choose';
import { listen } from '../listen';
import { inform, warn, commandAction } from '../notices';
import { Previews, ROOM_FOR_A_PICK } from '../previews';
import { NEEDS_A_PERSON, statusItem } from '../status-item';

const keyOf = ({ file, digest }: PendingConfig) => `${digest}:${file}`;
const nameOf = ({ file }: PendingConfig) => vscode.workspace.asRelativePath(file);

/** Asks the user to accept a workspace's config, which may come from a stranger or an agent. */
export class ConfigAcceptance implements vscode.Disposable {
  private readonly previews = new Previews('callkeeper-config');
  private readonly item = statusItem('config', 'Callkeeper Config');
  private readonly listener: vscode.Disposable;
  private waiting: string[] = [];

  constructor(private readonly config: LiveConfig) {
    this.item.text = '$(shield) Review config';
    this.item.tooltip = "This workspace's Callkeeper config waits for you to accept it.";
    this.item.command = 'callkeeper.reviewConfig';
    this.item.backgroundColor = NEEDS_A_PERSON;
    this.listener = listen(config, 'change', () => this.render());
    this.render();
  }

  async review(): Promise<void> {
    const [pending] = this.config.pending;
    if (!pending) return inform('No config waits for your acceptance.');
    const name = nameOf(pending);
    await this.previews.showDiff(keyOf(pending), `${name} (accepted ↔ proposed)`, {
      path: name,
      before: ROOM_FOR_A_PICK + pending.before,
      after: ROOM_FOR_A_PICK + pending.after,
    });

    const placeholder = 'Its helpers and verifiers will run with your rights';
    // The first row is what a stray Enter picks.
    const accepted = await choose({ title: `Accept ${name}?`, placeholder }, [
      { value: false, icon: 'eye', label: 'Not now', description: 'Keep reading' },
      { value: true, icon: 'check', label: 'Accept this config', detail: pending.warnings.join(' ') },
    ]);
    if (accepted) this.config.accept(pending);
  }

  dispose(): void {
    vscode.Disposable.from(this.listener, this.item, this.previews).dispose();
  }

  private render(): void {
    const { pending } = this.config;
    const before = this.waiting;
    this.waiting = pending.map(keyOf);
    for (const key of before) if (!this.waiting.includes(key)) this.previews.close(key);

    const [first] = pending;
    if (!first) return this.item.hide();
    this.item.show();
    if (before.length > 0) return;
    warn(`${nameOf(first)} has helpers, rules or verifiers that take effect once you accept them.`, {
      'Review Config': commandAction('callkeeper.reviewConfig'),
    });
  }
}
