import * as vscode from 'vscode';
import { notify, type Notice } from './notices';

const GATHER_MS = 300;
const QUIET_MS = 3000;

/** The last part of a `callkeeper.notify.*` setting. Approvals have none: they cannot be silenced. */
type Kind = 'jobStarted' | 'jobEnded' | 'falseSuccess' | 'failedTests' | 'signIn';

/** Notifications of one kind. Things that happen close together become one notification. */
export class NoticeBatcher<Item> implements vscode.Disposable {
  private burst: { last: Item; count: number } | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly describe: (last: Item, count: number) => Notice | undefined,
    private readonly kind?: Kind,
  ) {}

  add(item: Item): void {
    this.burst = { last: item, count: (this.burst?.count ?? 0) + 1 };
    this.timer ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private flush(): void {
    const { burst, kind } = this;
    this.burst = undefined;
    this.timer = burst && setTimeout(() => this.flush(), QUIET_MS);
    const notice = burst && this.describe(burst.last, burst.count);
    if (!notice) return;
    if (!kind) return notify(notice);

    const settings = vscode.workspace.getConfiguration('callkeeper.notify');
    const silence = () => settings.update(kind, false, vscode.ConfigurationTarget.Global);
    if (settings.get(kind))
      notify({ ...notice, buttons: { ...notice.buttons, "Don't Show Again": silence } });
  }
}
