import {
  INVALID_REQUEST,
  isJsonContentType,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/server';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { LEGACY_REVISIONS } from '../../mcp/protocol';
import type { DirectCalls } from '../socket/direct-calls';
import { refusal } from './response';
import { ReplyStream, type Outlet } from './reply-stream';

const LONGEST_BATCH = 100;

const isRequest = (message: JSONRPCMessage): message is JSONRPCRequest =>
  'method' in message && 'id' in message;

/** What Streamable HTTP forbids before 2026-07-28. `body` has been found to be JSON-RPC. */
export function legacyRefusal({ method, headers }: IncomingMessage, body: unknown): Response | undefined {
  const refuse = (status: number, message: string) => refusal(status, INVALID_REQUEST, message);
  const needed = { POST: ['application/json', 'text/event-stream'], GET: ['text/event-stream'] }[
    method ?? ''
  ];
  if (needed?.some((type) => !headers.accept?.includes(type))) {
    return refuse(406, `The Accept header must name ${needed.join(' and ')}.`);
  }
  if (method === 'POST' && !isJsonContentType(headers['content-type'])) {
    return refuse(415, 'The Content-Type must be application/json.');
  }
  if (Array.isArray(body)) {
    const fits = body.length <= LONGEST_BATCH && !body.some(isInitialize);
    if (!fits) return refuse(400, `A batch holds at most ${LONGEST_BATCH} messages, and no initialize.`);
  }
  const revision = headers['mcp-protocol-version'];
  if (revision === undefined || isInitialize(body) || LEGACY_REVISIONS.some((known) => known === revision))
    return;
  return refuse(400, `Unsupported protocol version. A session speaks ${LEGACY_REVISIONS.join(', ')}.`);
}

export function isInitialize(body: unknown): boolean {
  return (body as { method?: unknown } | undefined)?.method === 'initialize';
}

/**
 * Streamable HTTP for one older client, on Node's own responses. The SDK's transport makes web streams
 * for each request, which costs more than all the rest of a call, and cannot choose JSON reply by reply.
 */
export class LegacyHttpTransport implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  private readonly outlets = new Map<unknown, Outlet>();
  /** The GET stream, for messages that belong to no request. */
  private standing: ReplyStream | undefined;

  get isListening(): boolean {
    return this.standing?.isOpen === true;
  }

  listen(response: ServerResponse): void {
    this.standing = new ReplyStream(response, Infinity);
    this.standing.begin();
  }

  post(body: JSONRPCMessage | JSONRPCMessage[], response: ServerResponse, direct: DirectCalls): void {
    const messages = Array.isArray(body) ? body : [body];
    const requests = messages.filter(isRequest);
    if (requests.length === 0) {
      response.writeHead(202).end();
    } else {
      const stream = new ReplyStream(response, requests.length);
      if (Array.isArray(body)) stream.begin();
      for (const { id } of requests) this.outlets.set(id, stream);
    }
    for (const message of messages) {
      if (!direct.take(message)) this.onmessage?.(message);
      // A cancelled request gets no reply, so nothing else would end its stream.
      if ('method' in message && message.method === 'notifications/cancelled') {
        this.finish(message.params?.requestId);
      }
    }
  }

  /** Has a request answered that no client waits for. */
  replay(request: JSONRPCRequest): Promise<void> {
    return new Promise((resolve) => {
      this.outlets.set(request.id, { send: () => undefined, finish: () => resolve() });
      this.onmessage?.(request);
    });
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  send(message: JSONRPCMessage, { relatedRequestId }: TransportSendOptions = {}): Promise<void> {
    if (!('method' in message)) this.finish(message.id, message);
    else (this.outlets.get(relatedRequestId) ?? this.standing)?.send(message);
    return Promise.resolve();
  }

  close(): Promise<void> {
    for (const id of this.outlets.keys()) this.finish(id);
    this.standing?.end();
    this.onclose?.();
    return Promise.resolve();
  }

  private finish(id: unknown, reply?: JSONRPCMessage): void {
    this.outlets.get(id)?.finish(reply);
    this.outlets.delete(id);
  }
}
