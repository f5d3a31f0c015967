import {
  INVALID_REQUEST,
  isJSONRPCRequest,
  PARSE_ERROR,
  SUBSCRIPTION_ID_META_KEY,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Json } from '../../json/values';
import type { Era } from '../../mcp/protocol';
import type { AgentServer } from '../agent-server';
import { DirectCalls } from './direct-calls';
import { NEW_TERMS, tooLarge, type AgentHello, type Welcome } from './hello';
import type { LineStream } from './line-stream';
import type { HostParts } from '../parts';
import type { AgentConnection } from '../agent-connection';
import type { SessionRegistry } from '../session-registry';
import { ServedSession } from '../served-session';

const UNKNOWN_TOKEN =
  'CALLKEEPER_TOKEN belongs to no agent that is set up, so this one gets the defaults. Run callkeeper setup again.';

/** Serves one `connect` process, which is one session, until its connection ends. */
export async function serveStream(
  lines: LineStream,
  hello: AgentHello,
  parts: HostParts,
  registry: SessionRegistry,
) {
  const served = new ServedSession(parts, registry.newSession(hello));
  const terms = (): Welcome => {
    const { messageBytes, reconnectSeconds } = parts.config().limits;
    return { messageBytes, reconnectSeconds };
  };
  let server: AgentServer | undefined;
  let direct: DirectCalls | undefined;
  const connection = served.addConnection({
    push: (method, params) => void server?.notification({ method, params }).catch(() => undefined),
    canPush: () => true,
    congested: () => lines.congested,
    reconfigured: () => lines.send({ method: NEW_TERMS, params: terms() }),
  });
  const transport = lineTransport(lines, connection, {
    limit: () => parts.config().limits.messageBytes,
    take: (message) => direct?.take(message) === true,
  });
  const serverFor = ({ era }: { era: Era }) => {
    server = served.serverFor(connection, era);
    direct = new DirectCalls(server, (reply) => lines.send(reply));
    return server;
  };
  serveStdio(serverFor, { transport });

  const warning =
    hello.token !== undefined && served.session.profile === undefined ? UNKNOWN_TOKEN : undefined;
  lines.send({ ...terms(), warning } satisfies Welcome);
  registry.add(served);

  await lines.closed;
  registry.end(served);
  transport.onclose?.();
}

interface TransportOptions {
  readonly limit: () => number;
  /** Has the first look at each message. The SDK never sees one that it takes. */
  readonly take: (message: Json) => boolean;
}

function lineTransport(
  lines: LineStream,
  connection: AgentConnection,
  { limit, take }: TransportOptions,
): Transport {
  const refuse = (id: unknown, code: number, message: string) =>
    lines.send({ jsonrpc: '2.0', id: id ?? null, error: { code, message } });

  const transport: Transport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(lines.close()),
    send(message) {
      lines.send(message);
      followListens(connection, message);
      return Promise.resolve();
    },
  };
  lines.onOversize = ({ id }) => refuse(id, INVALID_REQUEST, tooLarge(limit()));
  lines.onLine = (line) => {
    let message: JSONRPCMessage;
    try {
      message = JSON.parse(line) as JSONRPCMessage;
      if (take(message)) return;
      // The SDK drops a malformed request without a word, and its agent would wait for ever.
      const id = 'id' in message && 'method' in message ? message.id : undefined;
      if (id !== undefined && !isJSONRPCRequest(message)) {
        return refuse(id, INVALID_REQUEST, 'This is not a well-formed JSON-RPC 2.0 request.');
      }
    } catch {
      return refuse(null, PARSE_ERROR, 'This line is not a JSON-RPC message.');
    }
    transport.onmessage?.(message);
    if ('method' in message && message.method === 'notifications/cancelled') {
      // A listen that came just before is acknowledged, and so subscribed, only after this turn.
      setImmediate(() => connection.unsubscribe(listenKey(message.params?.requestId)));
    }
  };
  return transport;
}

const listenKey = (id: unknown) => `listen ${JSON.stringify(id)}`;

/** The SDK answers `subscriptions/listen` itself. Its acknowledgement shows what to subscribe to. */
function followListens(connection: AgentConnection, message: JSONRPCMessage): void {
  if (!('method' in message) || message.method !== 'notifications/subscriptions/acknowledged') return;
  const { resourceSubscriptions = [] } = message.params?.notifications as {
    resourceSubscriptions?: string[];
  };
  connection.listen(listenKey(message.params?._meta?.[SUBSCRIPTION_ID_META_KEY]), resourceSubscriptions);
}
