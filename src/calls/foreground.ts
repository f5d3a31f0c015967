import type { Config } from '../config/schema/config';
import { jobHandle, type Job } from '../contracts/job';
import type { ToolResult } from '../contracts/tool';
import type { Call, CallRequest } from './call';
import { RisingProgress } from './heartbeat';

/** A call that waited out its whole hold for a host still gets the chance to start, or to be refused. */
const SHORTEST_HOLD_MS = 1000;

export function foregroundSeconds(config: Config, helper: string | null | undefined): number {
  const own = helper ? config.mcpServers[helper]?.callPromoteSeconds : undefined;
  return own ?? config.jobs.callPromoteSeconds;
}

/** The job tools bound their own waits, and a verifier's call has the verifier's deadline. */
export function canBecomeJob({ tool, verifies }: CallRequest): boolean {
  return tool?.group !== 'jobs' && verifies === undefined;
}

/**
 * Looks after the agent while it waits: passes on progress and its cancellation, sends heartbeats,
 * and calls `promote` when its window closes. Returns the function that ends all of that.
 */
export function watchForeground(
  call: Call,
  request: CallRequest,
  config: Config,
  promote: () => void,
): () => void {
  const { tool, onProgress, signal, session } = request;
  const timers: NodeJS.Timeout[] = [];
  const rising = new RisingProgress();
  let seen = { stage: call.stage, progress: call.progress };

  const watch = () => {
    const { stage, progress } = call;
    if (stage === 'dispatched' && seen.stage !== stage && tool?.group === 'shell') {
      timers.push(setTimeout(promote, config.jobs.shellPromoteSeconds * 1000).unref());
    }
    if (progress && progress !== seen.progress) onProgress?.(rising.pass(progress));
    seen = { stage, progress };
  };
  const beat = () => {
    const waiting = call.stage === 'awaiting_approval' ? "Waiting for the user's approval" : 'Running';
    onProgress?.(rising.beat(call.progress?.message ?? waiting));
  };
  // A transport aborts its requests when it closes. That is a disconnect, and no cancellation.
  const cancel = () => {
    if (!session.ended.aborted || request.verifies) call.stop('cancelled');
  };
  // A job tool that a rule asks about cannot go on as a job, so its question ends with the hold.
  const expire = () => {
    if (call.stage === 'awaiting_approval') call.stop('absolute_timeout');
  };

  call.watchers.add(watch);
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  const hold = foregroundSeconds(config, (tool ?? request.expected)?.helper) * 1000;
  const left = Math.max(Math.min(hold, SHORTEST_HOLD_MS), call.origin.receivedAt + hold - Date.now());
  if (!request.verifies) timers.push(setTimeout(canBecomeJob(request) ? promote : expire, left).unref());
  const heartbeat = onProgress && setInterval(beat, config.jobs.heartbeatSeconds * 1000);
  return () => {
    call.watchers.delete(watch);
    signal?.removeEventListener('abort', cancel);
    clearInterval(heartbeat);
    for (const timer of timers) clearTimeout(timer);
  };
}

function describeWait({ stage }: Call, { expected }: CallRequest): string {
  if (stage === 'dispatched') return 'This call is still running, and goes on';
  const check = expected ? 'its helper is still starting' : 'it is still being checked';
  const cause = stage === 'awaiting_approval' ? "it still awaits the user's approval" : check;
  return `This call has not started: ${cause}. It goes on waiting`;
}

/** What the agent is told when its call goes on as a job. */
export function promotedResult(job: Job, call: Call, request: CallRequest): ToolResult {
  const { tool, session } = request;
  const happened = `${describeWait(call, request)} as the job ${job.uri}`;
  const next = session.offers('jobs')
    ? `To get its result, call job_wait with job "${job.id}". To stop it, call job_cancel.`
    : 'To see how it stands and its output, read that URI as an MCP resource.';
  return {
    content: [
      { type: 'text', text: `${happened}\nDo not send it again. ${next} You can do other work meanwhile.` },
      { type: 'resource_link', uri: job.uri, name: job.label, mimeType: 'text/plain' },
    ],
    // The agent may know of a schema that this host has yet to read.
    ...((!tool || tool.definition.outputSchema) && { structuredContent: jobHandle(job.id, job.status) }),
  };
}
