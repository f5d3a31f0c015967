import * as vscode from 'vscode';
import { AlreadyListening } from '../gateway/gateway';
import type { Host } from '../host';
import { notify, reportingFailure, commandAction } from './notices';
import { plainBlock } from './plain-text';
import { NEEDS_A_PERSON, statusItem } from './status-item';
import { openWorkbench, type Workbench } from './workbench';
import { messageOf } from '../errors/caught';

/** The window's one host. It is opened anew when the workspace's folders change, and on request. */
export class Lifetime {
  private readonly item = statusItem('host', 'Callkeeper Host');
  private current: Promise<{ workbench: Workbench; closing: AbortController } | undefined> =
    Promise.resolve(undefined);

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.item,
      vscode.commands.registerCommand('callkeeper.restartHost', () => this.restart()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.restart()),
    );
  }

  async restart(): Promise<void> {
    this.current = this.close().then(() => this.open());
    await this.current;
  }

  /** Shell jobs run on, for the next host to adopt. */
  async close(): Promise<void> {
    const opened = await this.current;
    if (!opened || opened.closing.signal.aborted) return;
    opened.closing.abort();
    await reportingFailure(() => opened.workbench.close());
  }

  private async open() {
    this.item.hide();
    try {
      const workbench = await openWorkbench(this.context);
      const closing = new AbortController();
      await this.listen(workbench.host, closing.signal);
      return { workbench, closing };
    } catch (error) {
      this.showFailure(error);
      return undefined;
    }
  }

  /** Never rejects. If another host serves the workspace, it returns at once and takes over later. */
  private async listen(host: Host, closing: AbortSignal): Promise<void> {
    if (closing.aborted) return;
    try {
      await host.gateway.listen();
      this.item.hide();
    } catch (error) {
      if (!(error instanceof AlreadyListening)) return this.showFailure(error);
      this.show(
        '$(debug-pause) Callkeeper on standby',
        'Another window, or callkeeper serve, hosts this workspace, and its questions appear there. This window takes over when it ends.',
      );
      host.gateway.whenFree(closing).then(
        () => this.listen(host, closing),
        (error) => closing.aborted || this.showFailure(error),
      );
    }
  }

  private showFailure(error: unknown): void {
    const text = `Callkeeper could not start: ${messageOf(error)}`;
    this.show('$(error) Callkeeper', text);
    this.item.backgroundColor = NEEDS_A_PERSON;
    this.item.command = 'callkeeper.restartHost';
    notify({ level: 'error', text, buttons: { 'Try Again': commandAction('callkeeper.restartHost') } });
  }

  private show(text: string, tooltip: string): void {
    Object.assign(this.item, {
      text,
      tooltip: plainBlock(tooltip),
      backgroundColor: undefined,
      command: undefined,
    });
    this.item.show();
  }
}
