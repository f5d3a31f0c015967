import type { Result, Server } from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { AgentLink, AgentQuestion, Session } from '../contracts/session';
import {
  deliveryOf,
  forwardCancel,
  metaOf,
  notifyDuring,
  sendProgress,
  type OpenRequest,
  type RequestHandler,
} from './agent-request';
import type { Params, AgentConnection } from './agent-connection';
import { hasCapability, reachesLevel } from './revisions';

const anyResult = z.looseObject({});
// The caller's signal sets the deadline, so the SDK's 60 s timeout is raised to a timer's maximum.
const NO_TIMEOUT = 2 ** 31 - 1;

/**
 * Serves a request of an agent before 2026-07-28. A question for such an agent is a server-to-client request.
 */
export async function serveLegacy(
  server: Server,
  connection: AgentConnection,
  open: OpenRequest,
  handler: RequestHandler,
  cancelled = cancellationOf(connection, open),
): Promise<Result> {
  const session = connection.transport.caller?.() ?? connection.session;
  const agent = new LegacyLink(server, connection, session, open);
  const wantsProgress = open._meta?.progressToken !== undefined;
  try {
    return await handler({
      session,
      agent,
      delivery: deliveryOf(connection, () => open),
      signal: cancelled,
      onProgress: wantsProgress ? (progress) => sendProgress(connection, agent.open, progress) : undefined,
      meta: metaOf(open),
      revision: server.getNegotiatedProtocolVersion() ?? '2025-03-26',
      acceptsTask: false,
    });
  } finally {
    agent.open = undefined;
  }
}

/** The SDK aborts a request when its connection closes too, which is no cancellation. */
function cancellationOf(connection: AgentConnection, open: OpenRequest): AbortSignal {
  const cancel = new AbortController();
  forwardCancel(connection, open, cancel);
  return cancel.signal;
}

class LegacyLink implements AgentLink {
  constructor(
    private readonly server: Server,
    private readonly connection: AgentConnection,
    private readonly session: Session,
    /** Unset once the reply has gone. A job's questions then travel outside any request. */
    public open: OpenRequest | undefined,
  ) {}

  get logLevel(): string | undefined {
    return this.connection.logLevel;
  }

  canAnswer(method: AgentQuestion, params?: Params): boolean {
    const { server, connection, session, open } = this;
    const reachable =
      !connection.closed && !session.ended.aborted && (open !== undefined || connection.transport.canPush());
    return reachable && hasCapability(server.getClientCapabilities() ?? {}, method, params);
  }

  ask(method: AgentQuestion, given: Params, signal: AbortSignal): Promise<Params> {
    // 2025-11-25 requires an id that 2026-07-28 dropped.
    const params = given.mode === 'url' ? { elicitationId: randomUUID(), ...given } : given;
    const options = { signal, timeout: NO_TIMEOUT, relatedRequestId: this.open?.id };
    return this.server.request({ method, params }, anyResult, options);
  }

  notify(method: string, params: Params): void {
    const { connection, open } = this;
    if (method === 'notifications/message' && !reachesLevel(params.level, connection.logLevel ?? 'debug'))
      return;
    if (open) notifyDuring(connection, open, method, params);
    else if (!connection.closed && !connection.transport.congested())
      connection.transport.push(method, params);
  }
}
