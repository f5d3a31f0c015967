import * as vscode from 'vscode';
import type { Jobs } from '../../calls/jobs/jobs';
import { describeJobState, type Job } from '../../contracts/job';
import { choose, idOf, type Subject } from '../choose';
import { inform } from '../notices';

const ICONS: Record<Job['status'], string> = {
  awaiting_approval: 'shield',
  running: 'loading~spin',
  ended: 'history',
};

const describe = (job: Job) => `Started by ${job.agent}. It ${describeJobState(job, Date.now())}.`;

/** Those that have not ended come first, then the newest. */
function chooseJob(title: string, jobs: Job[], empty: string): Promise<string | undefined> {
  const hasEnded = (job: Job) => Number(job.status === 'ended');
  const options = jobs
    .toSorted((one, other) => hasEnded(one) - hasEnded(other) || other.startedAt - one.startedAt)
    .map((job) => ({ value: job.id, label: job.label, detail: describe(job), icon: ICONS[job.status] }));
  return choose({ title, placeholder: 'Choose a job', empty }, options);
}

export async function anyJob(jobs: Jobs, title: string, subject: Subject): Promise<string | undefined> {
  return idOf(subject) ?? chooseJob(title, jobs.list(), 'There are no jobs yet. A slow call becomes one.');
}

export async function cancelJob(jobs: Jobs, subject: Subject): Promise<void> {
  const open = jobs.list().filter(({ status }) => status !== 'ended');
  const id = idOf(subject) ?? (await chooseJob('Cancel Job', open, 'No job is running.'));
  if (id === undefined) return;
  if (jobs.runs(id)) await jobs.cancel(id);
  else inform('That job has ended, or runs in another window or terminal.');
}

/** What a click on a job's status item offers. */
export async function showJobs(jobs: Jobs, subject: Subject): Promise<void> {
  const id = await anyJob(jobs, 'Jobs', subject);
  const job = id === undefined ? undefined : jobs.get(id);
  if (!job) return;
  const cancel = { value: 'callkeeper.cancelJob', label: 'Cancel', icon: 'debug-stop' };
  const command = await choose({ title: job.label, placeholder: describe(job) }, [
    { value: 'callkeeper.showJobOutput', label: 'Show Output', icon: 'output' },
    ...(job.status === 'ended' ? [] : [cancel]),
    { value: 'callkeeper.openRecord', label: 'Open Record', icon: 'note' },
  ]);
  if (command) await vscode.commands.executeCommand(command, job.id);
}
