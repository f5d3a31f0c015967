import type { Result, Server } from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { Cancellation } from '../contracts/cancellation';
import type { AgentLink } from '../contracts/session';
import { APPS_EXTENSION } from '../mcp/protocol';
import { LONGEST_TIMER_MS } from '../time/units';
import { commonMembers, type RequestHandler } from './agent-request';
import type { AgentConnection, OpenRequest } from './agent-connection';
import { hasCapability, reachesLevel } from './revisions';

const anyResult = z.looseObject({});

/**
 * Serves a request of an agent before 2026-07-28. A question for such an agent is a server-to-client request.
 */
export async function serveLegacy(
  server: Server,
  connection: AgentConnection,
  request: OpenRequest,
  handler: RequestHandler,
  cancelled = cancellationOf(connection, request),
): Promise<Result> {
  const { transport } = connection;
  const session = transport.caller?.() ?? connection.session;
  /** Unset once the reply has gone. A job's questions then travel outside any request. */
  let open: OpenRequest | undefined = request;

  const agent: AgentLink = {
    logLevel: connection.logLevel,
    apps: server.getClientCapabilities()?.extensions?.[APPS_EXTENSION],
    canAnswer(method, params) {
      const reachable =
        !connection.closed && !session.ended.aborted && (open !== undefined || transport.canPush());
      return reachable && hasCapability(server.getClientCapabilities() ?? {}, method, params);
    },
    ask(method, given, signal) {
      // 2025-11-25 requires an id that 2026-07-28 dropped.
      const params = given.mode === 'url' ? { elicitationId: randomUUID(), ...given } : given;
      // The signal sets the deadline, in place of the SDK's 60 s.
      const options = { signal, timeout: LONGEST_TIMER_MS, relatedRequestId: open?.id };
      return server.request({ method, params }, anyResult, options);
    },
    notify(method, params) {
      if (method === 'notifications/message' && !reachesLevel(params.level, connection.logLevel ?? 'debug'))
        return;
      if (open) connection.notifyDuring(open, method, params);
      else if (!connection.closed && !transport.congested()) transport.push(method, params);
    },
  };
  try {
    return await handler({
      session,
      agent,
      signal: cancelled,
      revision: server.getNegotiatedProtocolVersion() ?? '2025-03-26',
      acceptsTask: false,
      ...commonMembers(connection, request, () => open),
    });
  } finally {
    open = undefined;
  }
}

/** The SDK aborts a request when its connection closes too, which is no cancellation. */
function cancellationOf(connection: AgentConnection, open: OpenRequest): Cancellation {
  const cancel = new Cancellation();
  connection.forwardCancel(open, cancel);
  return cancel;
}
