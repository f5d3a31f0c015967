import {
  isJSONRPCRequest,
  SUBSCRIPTION_ID_META_KEY,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { REVOKED } from '../../contracts/session';
import { asJson, type Json } from '../../json/values';
import { RPC } from '../../mcp/error-codes';
import type { Era } from '../../mcp/protocol';
import type { AgentServer } from '../agent-server';
import { DirectCalls } from './direct-calls';
import { SocketDelivery } from './deliveries';
import {
  CONFIRM_DELIVERY,
  HOST_CLOSING,
  MOVING,
  NEW_TERMS,
  RECONNECTING,
  tooLarge,
  type AgentHello,
  type Welcome,
} from './hello';
import type { LineStream } from './line-stream';
import type { HostParts } from '../parts';
import type { AgentConnection } from '../agent-connection';
import type { SessionRegistry } from '../session-registry';
import { ServedSession } from '../served-session';
import { parseMessage } from '../../mcp/parse-message';

interface StreamOptions {
  readonly parts: HostParts;
  readonly registry: SessionRegistry;
  readonly terms: () => Welcome;
  /** For the log of the agent. */
  readonly warnings: readonly string[];
}

/** Serves one `connect` process, which is one session, until its connection ends. */
export async function serveStream(lines: LineStream, hello: AgentHello, options: StreamOptions) {
  const { parts, registry, terms, warnings } = options;
  const served = new ServedSession(parts, registry.newSession(hello));
  const delivery = hello.delivered && new SocketDelivery(lines);
  let isReconnecting = false;
  let server: AgentServer | undefined;
  let direct: DirectCalls | undefined;
  const connection = served.addConnection({
    push: (method, params) => void server?.notification({ method, params }).catch(() => undefined),
    canPush: () => true,
    congested: () => lines.congested,
    reconfigured: () => lines.send({ method: NEW_TERMS, params: terms() }),
    delivery,
  });
  // After this turn, in which a reply may be on its way out.
  const releaseIfIdle = () =>
    setImmediate(() => {
      if (parts.calls.owes(served.session.id)) return;
      lines.send({ method: HOST_CLOSING, params: terms() });
      lines.close();
    });
  const move = () => {
    parts.calls.off('settled', releaseIfIdle).on('settled', releaseIfIdle);
    releaseIfIdle();
  };
  const take = (message: Json) => {
    if (message.method === CONFIRM_DELIVERY) delivery?.settle(String(asJson(message.params).call), true);
    else if (message.method === RECONNECTING) isReconnecting = true;
    else if (message.method === MOVING) move();
    else return direct?.take(message) === true;
    return true;
  };
  const transport = lineTransport(lines, connection, take);
  lines.onOversize = ({ id }) =>
    refuse(lines, id, RPC.invalidRequest, tooLarge(parts.config().limits.messageBytes));
  const serverFor = ({ era }: { era: Era }) => {
    server = served.serverFor(connection, era);
    direct = new DirectCalls(server, (reply) => lines.send(reply));
    return server;
  };
  serveStdio(serverFor, { transport });

  const warning = [...warnings, ...(served.session.revoked ? [REVOKED] : [])].join('\n');
  lines.send({ ...terms(), secret: hello.secret, warning: warning || undefined } satisfies Welcome);
  registry.add(served);

  await lines.closed;
  parts.calls.off('settled', releaseIfIdle);
  registry.end(served, { isReconnecting });
  transport.onclose?.();
}

function refuse(lines: LineStream, id: unknown, code: number, message: string): void {
  lines.send({ jsonrpc: '2.0', id: id ?? null, error: { code, message } });
}

/** `take` has the first look at each message. The SDK never sees one that it takes. */
function lineTransport(lines: LineStream, connection: AgentConnection, take: (message: Json) => boolean) {
  const transport: Transport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(lines.close()),
    send(message) {
      lines.send(message);
      followListens(connection, message);
      return Promise.resolve();
    },
  };
  lines.onLine = (line) => {
    let message: JSONRPCMessage;
    try {
      message = parseMessage(line) as JSONRPCMessage;
      if (take(message)) return;
      // The SDK drops a malformed request without a word, and its agent would wait for ever.
      const id = 'id' in message && 'method' in message ? message.id : undefined;
      if (id !== undefined && !isJSONRPCRequest(message)) {
        return refuse(lines, id, RPC.invalidRequest, 'This is not a well-formed JSON-RPC 2.0 request.');
      }
    } catch {
      return refuse(lines, null, RPC.parseError, 'This line is not a JSON-RPC message.');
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
