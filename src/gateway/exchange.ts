import type { Result, ServerContext } from '@modelcontextprotocol/server';
import type { AgentLink, Session } from '../tools/session';
import type { Signal, Stopper } from '../tools/signal';
import type { Progress } from '../tools/tool';
import type { Params, Peer } from './peer';

/** One agent request while it is served, whatever its revision and however many round trips it takes. */
export interface Exchange {
  readonly session: Session;
  readonly agent: AgentLink;
  /** The agent's cancellation. Losing the connection is not one. */
  readonly signal: Signal;
  /** Only if the agent gave a token. */
  readonly onProgress: ((progress: Progress) => void) | undefined;
  /** The request's `_meta` without the progress token, which is ours to answer. */
  readonly meta: Params | undefined;
  readonly revision: string;
  readonly acceptsTask: boolean;
}

export type Work = (exchange: Exchange) => Promise<Result>;

/** One JSON-RPC request of an agent, while it is open. */
export interface Leg extends Pick<ServerContext['mcpReq'], 'id' | '_meta' | 'notify'> {
  readonly signal: Signal;
}

export function metaOf({ _meta }: Leg): Params | undefined {
  if (!_meta) return undefined;
  const { progressToken, ...meta } = _meta;
  return meta;
}

/** Returns how to stop forwarding. */
export function forwardCancel(peer: Peer, { signal }: Leg, cancel: Stopper): () => void {
  const forward = () => {
    if (!peer.closed) cancel.abort();
  };
  if (signal.aborted) forward();
  signal.addEventListener('abort', forward);
  return () => signal.removeEventListener('abort', forward);
}

/** A notification that is lost with its connection fails nothing else. */
export function notifyDuring(peer: Peer, leg: Leg, method: string, params: Params): void {
  if (!peer.wire.congested()) leg.notify({ method, params }).catch(() => undefined);
}

export function sendProgress(peer: Peer, leg: Leg | undefined, progress: Progress): void {
  const progressToken = leg?._meta?.progressToken;
  if (!leg || progressToken === undefined) return;
  notifyDuring(peer, leg, 'notifications/progress', { ...progress, progressToken });
}
