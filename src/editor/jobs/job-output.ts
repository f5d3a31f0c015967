import type * as vscode from 'vscode';
import { Channel } from '../../helpers/lifecycle/channel';
import type { Host } from '../../host';
import { describeJobState } from '../../contracts/job';
import { LazyOutput } from '../ports';

/** One output channel that follows whichever job the user chose last, within a helper channel's bounds. */
export class JobOutput implements vscode.Disposable {
  private readonly output = new LazyOutput('Callkeeper Job');
  private stopFollowing: (() => void) | undefined;

  constructor(private readonly host: Host) {}

  /** Returns once the channel is in view. */
  show(id: string | undefined): void {
    if (id === undefined) return;
    this.stopFollowing?.();
    const { output, host } = this;
    const channel = new Channel({
      openSink: () => ({
        append: (text) => output.append(text),
        replace: (text) => output.replace(text),
        dispose() {},
      }),
      limits: () => host.config.current.output,
      redactor: host.redactor,
    });
    const following = new AbortController();
    this.stopFollowing = () => {
      following.abort();
      channel.dispose();
    };
    output.replace('');
    output.show();
    this.follow(id, channel, following.signal).catch((error: Error) =>
      channel.line('callkeeper', error.message),
    );
  }

  dispose(): void {
    this.stopFollowing?.();
    this.output.dispose();
  }

  private async follow(id: string, channel: Channel, signal: AbortSignal): Promise<void> {
    const { logs, calls, processes } = this.host;
    const job = calls.jobs.get(id);
    const label = (job ?? processes.kept.get(id))?.label;
    if (label) channel.line('job', label);
    if (job?.status === 'awaiting_approval' || (job?.status === 'running' && !logs.has(id))) {
      channel.line('callkeeper', `It ${describeJobState(job, Date.now())}. Its result will appear here.`);
      await calls.jobs.result(id, signal);
    }
    if (logs.has(id)) await logs.follow(id, (text) => channel.stderr(Buffer.from(text)), signal);
    else channel.line('callkeeper', 'No output is kept for it.');
    channel.endStderr();

    await calls.jobs.result(id, signal);
    const ended = calls.jobs.get(id);
    if (ended?.status === 'ended') channel.line('callkeeper', `It ${describeJobState(ended, Date.now())}.`);
  }
}
