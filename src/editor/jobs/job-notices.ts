import * as vscode from 'vscode';
import type { Jobs } from '../../calls/jobs/jobs';
import { describeJobState, hasFailed, type Job } from '../../contracts/job';
import { NoticeBatcher } from '../notice-batcher';
import { listen } from '../listen';
import { commandAction, type Buttons } from '../notices';

function buttonsFor(job: Job, count: number): Buttons {
  // An agent keeps its own command's output to itself until the end, and then it is on the record.
  if (count === 1 && job.native) return { 'Open Record': commandAction('callkeeper.openRecord', job.id) };
  return count === 1
    ? { 'Show Output': commandAction('callkeeper.showJobOutput', job.id) }
    : { 'Show Jobs': commandAction('callkeeper.showJobs') };
}

/** Says when a call becomes a job and when that job ends. */
export function announceJobs(jobs: Jobs): vscode.Disposable {
  let failures = 0;
  const started = new NoticeBatcher<Job>((job, count) => {
    const text =
      count === 1 ? `“${job.label}” was promoted to a job.` : `${count} calls were promoted to jobs.`;
    return { level: 'info', text, buttons: buttonsFor(job, count) };
  }, 'jobStarted');
  const ended = new NoticeBatcher<Job>((job, count) => {
    const failed = failures;
    failures = 0;
    const text =
      count === 1
        ? `Job ended: “${job.label}” ${describeJobState(job, Date.now())}.`
        : `${count} jobs ended${failed > 0 ? `, ${failed} of them badly` : ''}.`;
    return { level: failed > 0 ? 'warning' : 'info', text, buttons: buttonsFor(job, count) };
  }, 'jobEnded');

  return vscode.Disposable.from(
    started,
    ended,
    // A call that is promoted while it awaits approval has its question to announce it. A native one stays its agent's.
    listen(jobs, 'promoted', (job: Job) => job.status === 'running' && !job.native && started.add(job)),
    listen(jobs, 'ended', (job: Job) => {
      if (!job.outcome) return;
      if (hasFailed(job)) failures++;
      ended.add(job);
    }),
  );
}
