import {
  MissingRequiredClientCapabilityError,
  ProtocolError,
  type Result,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import { jobIdOf, describeJobState, type Job } from '../contracts/job';
import { RPC } from '../mcp/error-codes';
import { TASKS_EXTENSION } from '../mcp/protocol';
import { method, type MethodContext } from './agent-server';
import { declaresTasks } from './modern-request';

// A job as a task of the extension io.modelcontextprotocol/tasks. They share their id.

const POLL_INTERVAL_MS = 1000;
const NO_SUCH_TASK = 'There is no such task. job_list shows the running and recent ones.';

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

function taskMethod(name: string, handle: (job: Job, request: MethodContext) => Promise<Result> | Result) {
  return method(name, z.object({ taskId: z.string() }), async ({ taskId }, request) => {
    if (!declaresTasks(request.context)) {
      const requiredCapabilities = { extensions: { [TASKS_EXTENSION]: {} } };
      throw new MissingRequiredClientCapabilityError({ requiredCapabilities });
    }
    const job = jobIdOf(taskId) === taskId && request.parts.calls.jobs.get(taskId);
    if (!job) throw new ProtocolError(RPC.invalidParams, NO_SUCH_TASK);
    return handle(job, request);
  });
}

const getTask = taskMethod('tasks/get', async (job, { parts, connection, pendingInputs }) => {
  const { jobs } = parts.calls;
  jobs.markRead(job.id, connection.session.id);
  const task = taskOf(job);
  const inputRequests = pendingInputs.questionsOf(job.id)?.outstanding();
  if (job.status !== 'ended')
    return inputRequests ? { ...task, status: 'input_required', inputRequests } : task;
  if (job.outcome === 'cancelled') return { ...task, status: 'cancelled' };
  const reply = await jobs.result(job.id, AbortSignal.abort());
  if (!reply) throw new ProtocolError(RPC.invalidParams, "This task's result is no longer kept.");
  // The extension keeps `failed` for a JSON-RPC error. A tool's own error is a completed task.
  if (reply.rpcError) return { ...task, status: 'failed', error: reply.rpcError };
  return { ...task, status: 'completed', result: { ...reply.result, resultType: 'complete' } };
});

export const taskMethods = [
  getTask,
  taskMethod('tasks/update', (job, { pendingInputs, context }) => {
    pendingInputs.questionsOf(job.id)?.answer(context.mcpReq.inputResponses);
    return {};
  }),
  taskMethod('tasks/cancel', async (job, { parts }) => {
    await parts.calls.jobs.cancel(job.id);
    return {};
  }),
];
