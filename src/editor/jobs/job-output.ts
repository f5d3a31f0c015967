import * as vscode from 'vscode';
import { Channel } from '../../helpers/lifecycle/channel';
import type { Host } from '../../host';
import { describeJobState } from '../../contracts/job';
import { runByAgent } from '../pages/verdict';
import { FOLLOWED_JOB } from '../view-state';
import { followProgress } from './job-progress';

const CHANNEL = 'Callkeeper Job';

const isInView = () =>
  vscode.window.visibleTextEditors.some(
    ({ document: { uri } }) => uri.scheme === 'output' && uri.path.includes(CHANNEL),
  );

/**
 * One output channel that follows whichever job the user chose last, within a helper channel's bounds. It goes
 * on following after a reload.
 */
export class JobOutput implements vscode.Disposable {
  private output: vscode.OutputChannel | undefined;
  private following: AbortController | undefined;
  private watching: vscode.Disposable | undefined;

  constructor(
    private readonly host: Host,
    private readonly workspaceState: vscode.Memento,
  ) {
    const followed = FOLLOWED_JOB.read(workspaceState);
    if (followed && (host.calls.jobs.get(followed.id) ?? host.processes.kept.get(followed.id)))
      this.show(followed.id, { reveal: followed.isInView });
  }

  /** Returns once the channel is in view. */
  show(id: string | undefined, { reveal = true } = {}): void {
    if (id === undefined) return;
    const remember = (isInView: boolean) => void FOLLOWED_JOB.write(this.workspaceState, { id, isInView });
    remember(reveal);
    this.watching?.dispose();
    this.watching = vscode.window.onDidChangeVisibleTextEditors(() => remember(isInView()));
    this.following?.abort();
    const output = (this.output ??= vscode.window.createOutputChannel(CHANNEL));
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
    if (reveal) output.show(true);
    this.follow(id, channel, signal).catch((error: Error) => channel.note(error.message));
  }

  dispose(): void {
    this.watching?.dispose();
    this.following?.abort();
    this.output?.dispose();
  }

  private async follow(id: string, channel: Channel, signal: AbortSignal): Promise<void> {
    const { logs, calls, processes } = this.host;
    const job = calls.jobs.get(id);
    const label = (job ?? processes.kept.get(id))?.label;
    if (label) channel.line('job', label);
    if (job?.status === 'awaiting_approval' || (job?.status === 'running' && !logs.has(id))) {
      const waiting = `It ${describeJobState(job, Date.now())}. Its output will appear here.`;
      channel.note(job.native ? runByAgent(job.agent) : waiting);
      await followProgress(id, calls.jobs, channel, () => signal.aborted || logs.has(id));
    }
    if (logs.has(id)) await logs.follow(id, (text) => channel.stderr(Buffer.from(text)), signal);
    else channel.note('No output is kept for it.');
    channel.endStderr();

    await calls.jobs.result(id, signal);
    const ended = calls.jobs.get(id);
    if (ended?.status === 'ended') channel.note(`It ${describeJobState(ended, Date.now())}.`);
  }
}
