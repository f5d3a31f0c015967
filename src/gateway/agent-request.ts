import type { Result, ServerContext } from '@modelcontextprotocol/server';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Delivery } from '../calls/call';
import type { AgentLink, Session } from '../contracts/session';
import type { Progress } from '../contracts/tool';
import type { Params, AgentConnection } from './agent-connection';

/** One agent request while it is served, whatever its revision and however many round trips it takes. */
export interface AgentRequest {
  readonly session: Session;
  readonly agent: AgentLink;
  readonly delivery: Delivery;
  /** The agent's cancellation. Losing the connection is not one. */
  readonly signal: AbortSignal;
  /** Only if the agent gave a token. */
  readonly onProgress: ((progress: Progress) => void) | undefined;
  /** The request's `_meta` without the progress token, which is ours to answer. */
  readonly meta: Params | undefined;
  readonly revision: string;
  readonly acceptsTask: boolean;
}

export type RequestHandler = (agentRequest: AgentRequest) => Promise<Result>;

/** One JSON-RPC request, until it is answered. On 2026-07-28, an `AgentRequest` may take several. */
export type OpenRequest = Pick<ServerContext['mcpReq'], 'id' | '_meta' | 'notify' | 'signal'>;

/** The members of an `AgentRequest` that are the same in every revision. `current` gives its open request. */
export function commonMembers(
  connection: AgentConnection,
  { _meta }: OpenRequest,
  current: () => OpenRequest | undefined,
) {
  const confirming = connection.transport.delivery;
  const delivery: Delivery = {
    resends: confirming?.resends ?? false,
    async confirm(callId) {
      if (current()?.signal.aborted ?? true) return false;
      // An agent over HTTP confirms nothing, so there a reply counts as delivered if its request was still open.
      return confirming?.confirm(callId) ?? nextTurn().then(() => !connection.closed);
    },
  };
  function sendProgress(progress: Progress): void {
    const open = current();
    const progressToken = open?._meta?.progressToken;
    if (!open || progressToken === undefined) return;
    notifyDuring(connection, open, 'notifications/progress', { ...progress, progressToken });
  }
  const { progressToken, ...meta } = _meta ?? {};
  return {
    delivery,
    onProgress: progressToken === undefined ? undefined : sendProgress,
    meta: _meta && meta,
  };
}

/** Aborts `cancel` if the agent cancels the request, but not if it disconnects. Returns a function to stop. */
export function forwardCancel(
  connection: AgentConnection,
  { signal }: OpenRequest,
  cancel: AbortController,
): () => void {
  const forward = () => {
    if (!connection.closed) cancel.abort();
  };
  if (signal.aborted) forward();
  signal.addEventListener('abort', forward);
  return () => signal.removeEventListener('abort', forward);
}

/** Best effort: it is dropped if the agent is not reading, and a failure to send it is ignored. */
export function notifyDuring(
  connection: AgentConnection,
  open: OpenRequest,
  method: string,
  params: Params,
): void {
  if (!connection.transport.congested()) open.notify({ method, params }).catch(() => undefined);
}
