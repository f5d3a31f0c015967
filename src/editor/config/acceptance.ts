import * as vscode from 'vscode';
import type { LiveConfig, PendingConfig } from '../../config/live-config';
import { visibleText } from '../../text/visible-text';
import { wrap } from '../approvals/card-lines';
import { choose, type Option } from '../choose';
import { listen } from '../listen';
import { inform, commandAction, StateNotice } from '../notices';
import { Previews, ROOM_FOR_A_PICK } from '../previews';
import { NEEDS_A_PERSON, statusItem } from '../status-item';

const keyOf = ({ file, digest }: PendingConfig) => `${digest}:${file}`;
const nameOf = ({ file }: PendingConfig) => vscode.workspace.asRelativePath(file);

const PROGRAMS_SHOWN = 6;
const LINES_EACH = 3;

/** What the config would start, as rows that decide nothing. The diff has whatever they leave out. */
function programRows({ programs }: PendingConfig): Option<boolean>[] {
  const rows = programs.slice(0, PROGRAMS_SHOWN).flatMap(({ owner, line }) => {
    const lines = wrap(visibleText(line), LINES_EACH);
    const hidden = visibleText(line).length - lines.join('').length;
    const detail = `${owner} this${hidden > 0 ? `. ${hidden} more characters are in the diff` : ''}`;
    return lines.map((label, at) => ({
      label,
      icon: at === 0 ? 'terminal' : 'blank',
      ...(at === lines.length - 1 && { detail }),
    }));
  });
  const unlisted = programs.length - PROGRAMS_SHOWN;
  if (unlisted > 0) rows.push({ label: `And ${unlisted} more, at the top of the diff`, icon: 'warning' });
  if (rows.length === 0)
    rows.push({ label: 'No new program would start. Its rules or settings change', icon: 'info' });
  return rows.map((row, at) => ({ ...row, value: false, heading: at === 0 ? 'What would run' : undefined }));
}

/** Asks the user to accept a workspace's config, which may come from a stranger or an agent. */
export class ConfigAcceptance implements vscode.Disposable {
  private readonly previews = new Previews('callkeeper-config');
  private readonly item = statusItem('config', 'Callkeeper Config');
  private readonly notice = new StateNotice();
  private readonly listener: vscode.Disposable;
  private waiting: string[] = [];
  private announced: string | undefined;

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
    this.notice.clear();
    await this.previews.showDiff(keyOf(pending), `${name} (accepted ↔ proposed)`, {
      path: name,
      before: ROOM_FOR_A_PICK + pending.before,
      after: ROOM_FOR_A_PICK + pending.after,
    });

    const placeholder = 'Its helpers and verifiers will run with your rights';
    // The first row is what a stray Enter picks.
    const accepted = await choose({ title: `Accept ${name}?`, placeholder }, [
      ...programRows(pending),
      { value: false, heading: 'Your answer', icon: 'eye', label: 'Not now', description: 'Keep reading' },
      { value: true, icon: 'check', label: 'Accept this config', detail: pending.warnings.join(' ') },
    ]);
    if (accepted) this.config.accept(pending);
  }

  dispose(): void {
    vscode.Disposable.from(this.listener, this.notice, this.item, this.previews).dispose();
  }

  private render(): void {
    const { pending } = this.config;
    const before = this.waiting;
    this.waiting = pending.map(keyOf);
    for (const key of before) if (!this.waiting.includes(key)) this.previews.close(key);

    const [first] = pending;
    if (first?.file !== this.announced) this.notice.clear();
    if (!first) return this.item.hide();
    this.item.show();
    if (before.length > 0) return;
    this.announced = first.file;
    this.notice.show(
      `${nameOf(first)} has helpers, rules or verifiers that take effect once you accept them.`,
      {
        'Review Config': commandAction('callkeeper.reviewConfig'),
      },
    );
  }
}
