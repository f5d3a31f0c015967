import * as vscode from 'vscode';
import { Channel } from '../../helpers/lifecycle/channel';
import type { Host } from '../../host';
import { describeJobState } from '../../contracts/job';

/** One output channel that follows whichever job the user chose last, within a helper channel's bounds. */
export class JobOutput implements vscode.Disposable {
  private output: vscode.OutputChannel | undefined;
  private following: AbortController | undefined;

  constructor(private readonly host: Host) {}

  /** Returns once the channel is in view. */
  show(id: string | undefined): void {
    if (id === undefined) return;
    this.following?.abort();
    const output = (this.output ??= vscode.window.createOutputChannel('Callkeeper Job'));
    const channel = new Channel({
      openSink: () => ({
        append: (text) => output.append(text),
        replace: (text) => output.replace(text),
        dispose() {},
      }),
      limits: () => this.host.config.current.output,
      redactor: this.host.redactor,
    });
    const { signal } = (this.following = new AbortController());
    signal.addEventListener('abort', () => channel.dispose());
    output.replace('');
    output.show(true);
    this.follow(id, channel, signal).catch((error: Error) => channel.note(error.message));
  }

  dispose(): void {
    this.following?.abort();
    this.output?.dispose();
  }

  private async follow(id: string, channel: Channel, signal: AbortSignal): Promise<void> {
    const { logs, calls, processes } = this.host;
    const job = calls.jobs.get(id);
    const label = (job ?? processes.kept.get(id))?.label;
    if (label) channel.line('job', label);
    if (job?.status === 'awaiting_approval' || (job?.status === 'running' && !logs.has(id))) {
      channel.note(`It ${describeJobState(job, Date.now())}. Its result will appear here.`);
      await calls.jobs.result(id, signal);
    }
    if (logs.has(id)) await logs.follow(id, (text) => channel.stderr(Buffer.from(text)), signal);
    else channel.note('No output is kept for it.');
    channel.endStderr();

    await calls.jobs.result(id, signal);
    const ended = calls.jobs.get(id);
    if (ended?.status === 'ended') channel.note(`It ${describeJobState(ended, Date.now())}.`);
  }
}
