import type { Result } from '@modelcontextprotocol/server';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { CancelSignal } from '../contracts/cancellation';
import type { Delivery } from '../calls/call';
import type { AgentLink, Session } from '../contracts/session';
import type { Progress } from '../contracts/tool';
import type { AgentConnection, OpenRequest, Params } from './agent-connection';

/** One agent request while it is served, whatever its revision and however many round trips it takes. */
export interface AgentRequest {
  /** The JSON-RPC id of its first round trip. */
  readonly id: string;
  readonly session: Session;
  readonly agent: AgentLink;
  readonly delivery: Delivery;
  /** The agent's cancellation. Losing the connection is not one. */
  readonly signal: CancelSignal;
  /** Only if the agent gave a token. */
  readonly onProgress: ((progress: Progress) => void) | undefined;
  /** The request's `_meta` without the progress token, which is ours to answer. */
  readonly meta: Params | undefined;
  readonly revision: string;
  readonly acceptsTask: boolean;
}

export type RequestHandler = (agentRequest: AgentRequest) => Promise<Result>;

/** The members of an `AgentRequest` that are the same in every revision. `current` gives its open request. */
export function commonMembers(
  connection: AgentConnection,
  { id, _meta }: OpenRequest,
  current: () => OpenRequest | undefined,
) {
  const confirming = connection.transport.delivery;
  const delivery: Delivery = {
    resends: confirming?.resends ?? false,
    async confirm(callId) {
      const open = current();
      if (!open || open.signal.aborted) return false;
      const arrival = confirming?.confirm(callId) ?? connection.transport.routeOf?.(open.id).confirm();
      // The `connect` of 0.1.0 confirms nothing.
      return arrival ?? nextTurn().then(() => !connection.closed);
    },
    onDrop: (listener) => connection.transport.routeOf?.(id).onDrop(listener),
  };
  function sendProgress(progress: Progress): void {
    const open = current();
    const progressToken = open?._meta?.progressToken;
    if (!open || progressToken === undefined) return;
    connection.notifyDuring(open, 'notifications/progress', { ...progress, progressToken });
  }
  const { progressToken, ...meta } = _meta ?? {};
  return {
    id: String(id),
    delivery,
    onProgress: progressToken === undefined ? undefined : sendProgress,
    meta: _meta && meta,
  };
}
