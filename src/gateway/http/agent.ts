import {
  classifyInboundRequest,
  createMcpHandler,
  INVALID_REQUEST,
  type McpHttpHandler,
} from '@modelcontextprotocol/server';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AgentSession } from '../agent-session';
import { keepingNumbers, refusal, respond } from './response';
import { LegacyHttpClient } from './legacy-client';
import { isInitialize, legacyRefusal } from './legacy-transport';
import { handshakeIn, sessionIdFor } from './legacy-session-id';
import { OpenResponses } from './open-responses';
import { HttpReplies } from './replies';
import type { HostParts } from '../parts';
import type { Params, AgentConnection } from '../agent-connection';
import type { SessionRegistry } from '../session-registry';
import { ServedSession } from '../served-session';
import { findTool } from '../tool-methods';
import { orNothing } from '../../errors/caught';
import { mismatchedHeader } from '../../helpers/client/param-headers';
import { asJson } from '../../json/values';
import { RPC } from '../../mcp/error-codes';

interface Body {
  readonly method?: unknown;
  readonly params?: Params & { readonly notifications?: { readonly resourceSubscriptions?: string[] } };
}

// Most clients leave without a word. One that is dropped here is taken up again from its id.
const KEPT_CLIENTS = 64;

/** Everything that presents one token: one session, with any number of clients of either era. */
export class HttpAgent {
  private readonly served: ServedSession;
  private readonly responses = new OpenResponses();
  private readonly modernReplies = new HttpReplies();
  private readonly modernConnection: AgentConnection;
  private readonly modern: McpHttpHandler;
  /** By Mcp-Session-Id, the least recently used first. */
  private readonly clients = new Map<string, LegacyHttpClient>();
  private idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: HostParts,
    private readonly registry: SessionRegistry,
    session: AgentSession,
    private readonly onEnd: () => void,
  ) {
    this.served = new ServedSession(parts, session);
    this.modern = createMcpHandler(
      () => keepingNumbers(this.served.serverFor(this.modernConnection, 'modern')),
      {
        legacy: 'reject',
      },
    );
    this.modernConnection = this.served.addConnection({
      push: (method, params) => this.publish(method, params),
      canPush: () => false,
      congested: () => this.responses.congested,
      // In this revision a dropped response cancels its request.
      routeOf: (id) => ({ ...this.modernReplies.routeOf(id), onDrop: () => undefined }),
    });
    registry.add(this.served);
  }

  get revoked(): boolean {
    this.served.session.checkProfile();
    return this.served.session.revoked;
  }

  async handle(url: URL, incoming: IncomingMessage, body: unknown, response: ServerResponse): Promise<void> {
    clearTimeout(this.idle);
    this.responses.add(response, () => this.responses.size === 0 && this.startIdleClock());
    const reply = await (isLegacy(incoming, body)
      ? this.serveLegacy(incoming, body, response)
      : this.serveModern(url, incoming, body, response));
    if (reply) await respond(response, reply);
  }

  end(): void {
    this.onEnd();
    this.registry.end(this.served);
    clearTimeout(this.idle);
    for (const client of this.clients.values()) client.close();
    this.responses.destroy();
  }

  private async serveModern(url: URL, incoming: IncomingMessage, body: unknown, response: ServerResponse) {
    const headers = incoming.headers as Record<string, string>;
    this.modernReplies.add(body, response);
    const request = new Request(url, { method: incoming.method, headers, signal: dropOf(response) });
    const reply =
      this.headerRefusal(request, body) ?? (await this.modern.fetch(request, { parsedBody: body }));
    const { method, params } = (body ?? {}) as Body;
    const streaming = reply.headers.get('content-type')?.startsWith('text/event-stream');
    // The SDK answers a listen itself, and streams only once it has found the filter valid.
    if (method === 'subscriptions/listen' && streaming && !response.destroyed) {
      this.modernConnection.listen(response, params?.notifications?.resourceSubscriptions ?? []);
      response.on('close', () => this.modernConnection.unsubscribe(response));
    }
    return reply;
  }

  /** Something on the way may have acted on a header, so it must say what the body says (2026-07-28, SEP-2243). */
  private headerRefusal({ headers }: Request, body: unknown): Response | undefined {
    const { id = null, method, params } = asJson(body);
    const { name, arguments: args } = asJson(params);
    if (method !== 'tools/call' || typeof name !== 'string') return undefined;
    // A schema whose annotations are not valid asks for no headers.
    const header = orNothing(() => {
      const tool = findTool(name, { parts: this.parts, connection: this.modernConnection });
      return tool && mismatchedHeader(tool.definition.inputSchema, asJson(args), headers);
    });
    if (!header) return undefined;
    const message = `Not run: the ${header} header is missing, or differs from its argument. Send the same value in both.`;
    return Response.json(
      { jsonrpc: '2.0', id, error: { code: RPC.headerMismatch, message } },
      { status: 400 },
    );
  }

  private async serveLegacy(incoming: IncomingMessage, body: unknown, response: ServerResponse) {
    const refused = legacyRefusal(incoming, body);
    if (refused) return refused;
    const opens = isInitialize(body);
    const id = opens ? sessionIdFor((body as Body).params) : incoming.headers['mcp-session-id'];
    if (typeof id !== 'string') {
      const advice = 'Send initialize first, and then its Mcp-Session-Id with each request.';
      return refusal(400, INVALID_REQUEST, advice);
    }
    let client = this.clients.get(id);
    if (!client) {
      const earlier = opens ? undefined : handshakeIn(id);
      if (opens || earlier) client = new LegacyHttpClient(this.served, earlier);
    }
    if (!client || client.isClosed) return refusal(404, RPC.sessionNotFound, 'Session not found');
    this.keep(id, client);
    if (opens) response.setHeader('mcp-session-id', id);
    if (incoming.method !== 'DELETE') return client.handle(body, response);
    client.close();
    return new Response();
  }

  private keep(id: string, client: LegacyHttpClient): void {
    this.clients.delete(id);
    for (const [oldId, old] of this.clients) {
      if (this.clients.size < KEPT_CLIENTS) break;
      if (old.busy) continue;
      old.close();
      this.clients.delete(oldId);
    }
    this.clients.set(id, client);
  }

  private publish(method: string, params?: Params): void {
    const { notify } = this.modern;
    if (method === 'notifications/resources/updated') notify.resourceUpdated(params?.uri as string);
    if (method === 'notifications/tools/list_changed') notify.toolsChanged();
    if (method === 'notifications/prompts/list_changed') notify.promptsChanged();
    if (method === 'notifications/resources/list_changed') notify.resourcesChanged();
  }

  private startIdleClock(): void {
    if (this.served.session.ended.aborted) return;
    const { sessionIdleSeconds } = this.parts.config().http;
    this.idle = setTimeout(() => this.end(), sessionIdleSeconds * 1000).unref();
  }
}

function isLegacy(incoming: IncomingMessage, body: unknown): boolean {
  const headers = incoming.headers as Record<string, string | undefined>;
  const { kind } = classifyInboundRequest({
    httpMethod: incoming.method ?? '',
    protocolVersionHeader: headers['mcp-protocol-version'],
    mcpMethodHeader: headers['mcp-method'],
    mcpNameHeader: headers['mcp-name'],
    body,
  });
  return kind === 'legacy';
}

/** Aborts if the client goes before the end of its response. */
function dropOf(response: ServerResponse): AbortSignal {
  if (response.destroyed) return AbortSignal.abort();
  const dropped = new AbortController();
  response.on('close', () => response.writableEnded || dropped.abort());
  return dropped.signal;
}
