import { INVALID_REQUEST, type JSONRPCMessage } from '@modelcontextprotocol/server';
import type { ServerResponse } from 'node:http';
import type { AgentServer } from '../agent-server';
import { DirectCalls } from '../socket/direct-calls';
import { HttpReplies } from './replies';
import { refusal } from './response';
import { LegacyHttpTransport } from './legacy-transport';
import type { Handshake } from './legacy-session-id';
import { OpenResponses } from './open-responses';
import type { AgentConnection } from '../agent-connection';
import type { ServedSession } from '../served-session';

/** One Mcp-Session-Id. Without sessions, an older agent would lose cancellation, questions and updates. */
export class LegacyHttpClient {
  private readonly responses = new OpenResponses();
  private readonly replies = new HttpReplies();
  private readonly connection: AgentConnection;
  private readonly server: AgentServer;
  private readonly transport = new LegacyHttpTransport();
  private readonly direct: DirectCalls;
  private readonly ready: Promise<void>;
  /** Aborts when the client disconnects. It may come back under the same id, so a new one follows. */
  private presence = new AbortController();

  /** `earlier` is the handshake that it made with a host that has gone. */
  constructor(
    private readonly served: ServedSession,
    earlier?: Handshake,
  ) {
    this.connection = served.addConnection({
      push: (method, params) => void this.server.notification({ method, params }).catch(() => undefined),
      canPush: () => this.transport.isListening,
      congested: () => this.responses.congested,
      routeOf: (id) => this.replies.routeOf(id),
      caller: () => served.session.withEndSignal(this.presence.signal),
    });
    this.server = served.serverFor(this.connection, 'legacy');
    this.direct = new DirectCalls(this.server, (reply) => void this.transport.send(reply));
    this.ready = this.server.connect(this.transport).then(() => earlier && this.resume(earlier));
  }

  get isClosed(): boolean {
    return this.connection.closed;
  }

  get busy(): boolean {
    return this.responses.size > 0;
  }

  /** Takes over the response of a GET or a POST, unless it returns a refusal. */
  async handle(body: unknown, response: ServerResponse): Promise<Response | undefined> {
    this.responses.add(response, (finished) => {
      if (!finished && !this.busy) this.disconnect();
    });
    this.replies.add(body, response);
    await this.ready;
    if (response.req.method === 'POST') this.transport.post(body as JSONRPCMessage, response, this.direct);
    else if (!this.transport.isListening) this.transport.listen(response);
    else return refusal(409, INVALID_REQUEST, 'This session has a GET stream already.');
    return undefined;
  }

  close(): void {
    this.disconnect();
    this.served.removeConnection(this.connection);
    void this.server.close();
  }

  private disconnect(): void {
    // When it is the host that goes, the connection is closed first, and the agent has not left.
    if (!this.connection.closed || this.served.session.ended.aborted) this.presence.abort();
    this.presence = new AbortController();
  }

  private async resume(params: Handshake): Promise<void> {
    await this.transport.replay({ jsonrpc: '2.0', id: 'resume', method: 'initialize', params });
    this.server.oninitialized?.();
  }
}
