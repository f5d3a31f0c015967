import * as vscode from 'vscode';
import type { OutputSink } from '../../helpers/lifecycle/channel';
import { plainLine } from '../plain-text';

/** One output channel for each helper. It exists only once it has something to show. */
export class HelperOutputs implements vscode.Disposable {
  private readonly channels = new Map<string, vscode.OutputChannel>();

  of(helper: string): OutputSink {
    return {
      append: (text) => this.open(helper).append(text),
      replace: (text) => this.open(helper).replace(text),
      dispose: () => {
        this.channels.get(helper)?.dispose();
        this.channels.delete(helper);
      },
    };
  }

  show(helper: string): void {
    this.open(helper).show(true);
  }

  dispose(): void {
    for (const channel of this.channels.values()) channel.dispose();
    this.channels.clear();
  }

  private open(helper: string): vscode.OutputChannel {
    const channel =
      this.channels.get(helper) ?? vscode.window.createOutputChannel(plainLine(`Callkeeper: ${helper}`));
    this.channels.set(helper, channel);
    return channel;
  }
}
