import type { Config } from '../config/schema/config';
import { jobHandle, jobUri } from '../contracts/job';
import type { Progress, ToolResult } from '../contracts/tool';
import type { Call, CallRequest, Reply } from './call';

/** A call that spent its whole foreground time waiting for a host still gets the chance to start. */
const SHORTEST_FOREGROUND_MS = 1000;
const SMALLEST_STEP = 0.001;

/** The longest that an agent is kept waiting for a call. */
export function foregroundSeconds(config: Config, helper: string | null | undefined): number {
  const own = helper ? config.mcpServers[helper]?.callPromoteSeconds : undefined;
  return own ?? config.jobs.callPromoteSeconds;
}

/** A verifier's call has the verifier's deadline. */
export function canBecomeJob({ tool, verifies }: CallRequest): boolean {
  return tool?.promotion !== 'never' && verifies === undefined;
}

/** Merges our heartbeats with a helper's progress. MCP requires each value to be above the last. */
export class RisingProgress {
  private last: Progress | undefined;

  /** The helper's own report, unchanged unless a heartbeat has already passed its value. */
  pass(reported: Progress): Progress {
    const rises = !this.last || reported.progress > this.last.progress;
    return (this.last = rises ? reported : { ...reported, progress: this.justAbove() });
  }

  /** A step too small to move a progress bar. */
  beat(message: string): Progress {
    const progress = this.justAbove();
    const total = this.last?.total;
    return (this.last =
      total !== undefined && progress <= total ? { progress, total, message } : { progress, message });
  }

  private justAbove(): number {
    const last = this.last?.progress ?? 0;
    return last + Math.max(SMALLEST_STEP, Math.abs(last) * 1e-12);
  }
}

/**
 * Looks after the agent while it waits: passes on progress and its cancellation, sends heartbeats, and
 * calls `promote` when its time is up. Resolves with the reply, or with nothing once the call is a job.
 */
export function watchForeground(call: Call, config: Config, promote: () => void): Promise<Reply | undefined> {
  const { request } = call;
  const { tool, onProgress, signal, session } = request;
  const timers: NodeJS.Timeout[] = [];
  const rising = new RisingProgress();
  let seen = { state: call.state, progress: call.progress };

  const beat = () => {
    const waiting = call.state.kind === 'awaiting_approval' ? "Waiting for the user's approval" : 'Running';
    onProgress?.(rising.beat(call.progress?.message ?? waiting));
  };
  // A transport aborts its requests when it closes. That is a disconnect, and no cancellation.
  const cancel = () => {
    if (!session.ended.aborted || request.verifies) call.stop('cancelled');
  };
  // A job tool that a rule asks about cannot go on as a job, so its question expires instead.
  const expire = () => {
    if (call.state.kind === 'awaiting_approval') call.stop('absolute_timeout');
  };

  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  const wholeMs = foregroundSeconds(config, (tool ?? request.pendingTool)?.helper) * 1000;
  const leftMs = Math.max(Math.min(wholeMs, SHORTEST_FOREGROUND_MS), call.receivedAt + wholeMs - Date.now());
  if (!request.verifies) timers.push(setTimeout(canBecomeJob(request) ? promote : expire, leftMs));
  if (onProgress) timers.push(setInterval(beat, config.jobs.heartbeatSeconds * 1000));

  return new Promise((resolve) => {
    const finish = (reply?: Reply) => {
      call.watchers.delete(watch);
      signal?.removeEventListener('abort', cancel);
      for (const timer of timers) clearTimeout(timer);
      resolve(reply);
    };
    const watch = () => {
      const { state, progress } = call;
      if (state.isJob) return finish();
      const isJustDispatched = state.kind === 'dispatched' && seen.state.kind !== state.kind;
      if (isJustDispatched && typeof tool?.promotion === 'object')
        timers.push(setTimeout(promote, tool.promotion.secondsAfterDispatch() * 1000));
      if (progress && progress !== seen.progress) onProgress?.(rising.pass(progress));
      seen = { state, progress };
    };
    call.watchers.add(watch);
    void call.ended.then(finish);
  });
}

function describeWait({ state, request }: Call): string {
  if (state.kind === 'handed_over') return 'Callkeeper is reloading or changing hosts. This call goes on';
  if (state.kind === 'dispatched' || state.kind === 'ended') return 'This call is still running, and goes on';
  const check = request.pendingTool ? 'its helper is still starting' : 'it is still being checked';
  const cause = state.kind === 'awaiting_approval' ? "it still awaits the user's approval" : check;
  return `This call has not started: ${cause}. It goes on waiting`;
}

/** What the agent is told when its call goes on as a job. */
export function promotedResult(call: Call): ToolResult {
  const { id, state, request } = call;
  const { tool, session } = request;
  const uri = jobUri(id);
  const next = session.offers('jobs')
    ? `To get its result, call job_wait with job "${id}". To stop it, call job_cancel.`
    : 'To see how it stands and its output, read that URI as an MCP resource.';
  const text = `${describeWait(call)} as the job ${uri}\nDo not send it again. ${next} You can do other work meanwhile.`;
  const status = state.kind === 'awaiting_approval' ? state.kind : 'running';
  return {
    content: [
      { type: 'text', text },
      { type: 'resource_link', uri, name: state.label, mimeType: 'text/plain' },
    ],
    // The agent may know of a schema that this host has yet to read.
    ...((!tool || tool.definition.outputSchema) && {
      structuredContent: { callkeeper_note: text, ...jobHandle(id, status) },
    }),
  };
}
