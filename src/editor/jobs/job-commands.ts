import * as vscode from 'vscode';
import { describeJobState, type Job } from '../../contracts/job';
import type { Host } from '../../host';
import { describePrograms } from '../../processes/kept';
import { choose, idOf, type Subject } from '../choose';
import { inform } from '../notices';

const ICONS: Record<Job['status'], string> = {
  awaiting_approval: 'shield',
  running: 'loading~spin',
  ended: 'history',
};

/** Jobs and what commands left running. Those that can be stopped come first, then the newest. */
function optionsOf({ calls, processes }: Host) {
  const kept = processes.kept.list().map(({ id, label, startedAt, processes: left }) => {
    const detail = `It has exited, and left running: ${describePrograms(left)}.`;
    return { value: id, label, startedAt, detail, icon: 'server-process', runs: true, canStop: true };
  });
  const jobs = calls.jobs.list().map((job) => {
    const { id, label, startedAt, status } = job;
    const runs = status !== 'ended';
    const detail = `Started by ${job.agent}. It ${describeJobState(job, Date.now())}.`;
    return { value: id, label, startedAt, detail, icon: ICONS[status], runs, canStop: runs && !job.native };
  });
  return [...kept, ...jobs.filter(({ value }) => !processes.kept.get(value))].sort(
    (one, other) => Number(other.runs) - Number(one.runs) || other.startedAt - one.startedAt,
  );
}

export async function anyJob(host: Host, title: string, subject: Subject): Promise<string | undefined> {
  const empty = 'There are no jobs yet. A slow call becomes one.';
  return idOf(subject) ?? choose({ title, placeholder: 'Choose a job', empty }, optionsOf(host));
}

export async function cancelJob(host: Host, subject: Subject): Promise<void> {
  const prompt = {
    title: 'Cancel Job',
    placeholder: 'Choose a job',
    empty: 'No job is running, or only ones that an agent runs itself.',
  };
  const running = optionsOf(host).filter(({ canStop }) => canStop);
  const id = idOf(subject) ?? (await choose(prompt, running));
  if (id === undefined) return;
  const job = host.calls.jobs.get(id);
  // Beforehand, so that a `job_wait` which is waiting brings it along.
  if (job && job.status !== 'ended' && !job.native) {
    const text = `The user cancelled your job ${job.uri}. Do not start it again unless they ask you to.`;
    host.calls.notices.tell(job.sessionId, text);
  }
  const stopped = await host.stopJob(id, 'Cancel Job');
  // The views show a stop that worked.
  if (!stopped || host.processes.kept.get(id)) inform(stopped ?? 'That job has ended.');
}

/** What a click on a job's status item offers. */
export async function showJobs(host: Host, subject: Subject): Promise<void> {
  const id = await anyJob(host, 'Jobs', subject);
  const job = optionsOf(host).find(({ value }) => value === id);
  if (!job) return;
  const output = { value: 'callkeeper.showJobOutput', label: 'Show Output', icon: 'output' };
  const cancel = { value: 'callkeeper.cancelJob', label: 'Cancel', icon: 'debug-stop' };
  const command = await choose({ title: job.label, placeholder: job.detail }, [
    ...(job.runs && !job.canStop ? [] : [output]),
    ...(job.canStop ? [cancel] : []),
    { value: 'callkeeper.openRecord', label: 'Open Record', icon: 'note' },
  ]);
  if (command) await vscode.commands.executeCommand(command, id);
}
