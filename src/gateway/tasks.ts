import { INVALID_PARAMS, ProtocolError, type Result } from '@modelcontextprotocol/server';
import type { Jobs } from '../calls/jobs/jobs';
import { jobIdOf, describeJobState, type Job } from '../contracts/job';
import type { Params } from './agent-connection';

// A job as a task of the extension io.modelcontextprotocol/tasks. They share their id.

const POLL_INTERVAL_MS = 1000;

export function taskOf(job: Job): Result {
  const now = Date.now();
  const progress = job.status === 'running' && job.progress?.message ? ` ${job.progress.message}` : '';
  return {
    taskId: job.id,
    status: 'working',
    statusMessage: `${job.uri} (${job.label}) ${describeJobState(job, now)}.${progress}`,
    createdAt: new Date(job.startedAt).toISOString(),
    lastUpdatedAt: new Date(job.endedAt ?? now).toISOString(),
    ttlMs: null,
    pollIntervalMs: POLL_INTERVAL_MS,
  };
}

export function jobOfTask(jobs: Jobs, taskId: string): Job {
  const job = jobIdOf(taskId) === taskId && jobs.get(taskId);
  if (job) return job;
  throw new ProtocolError(
    INVALID_PARAMS,
    'There is no such task. job_list shows the running and recent ones.',
  );
}

export async function detailedTask(jobs: Jobs, job: Job, inputRequests: Params | undefined): Promise<Result> {
  const task = taskOf(job);
  if (job.status !== 'ended')
    return inputRequests ? { ...task, status: 'input_required', inputRequests } : task;
  if (job.outcome === 'cancelled') return { ...task, status: 'cancelled' };
  const reply = await jobs.result(job.id, AbortSignal.abort());
  if (!reply) throw new ProtocolError(INVALID_PARAMS, "This task's result is no longer kept.");
  // The extension keeps `failed` for a JSON-RPC error. A tool's own error is a completed task.
  if (reply.rpcError) return { ...task, status: 'failed', error: reply.rpcError };
  return { ...task, status: 'completed', result: { ...reply.result, resultType: 'complete' } };
}
