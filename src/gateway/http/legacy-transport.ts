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
import { stringifyJson } from '../../json/exact-number';

const LONGEST_BATCH = 100;
/** A reply that takes longer gets its headers ahead, since some clients wait only briefly for those. */
const HEADERS_AFTER_MS = 250;
/** Node's fetch gives up on a body that is silent for five minutes. */
const KEEP_ALIVE_MS = 60_000;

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

/** Where the messages that belong to a request go. */
interface Outlet {
  send(message: JSONRPCMessage): void;
  /** Ends one request, with its reply or, if it was cancelled, with none. */
  finish(reply?: JSONRPCMessage): void;
}

/**
 * One response to an older HTTP client. A quick reply with nothing before it is plain JSON, which costs
 * a client far less to read. Anything else is an event stream. The specification allows either.
 */
class ReplyStream implements Outlet {
  private keepAlive: NodeJS.Timeout | undefined;

  constructor(
    private readonly response: ServerResponse,
    private requests: number,
  ) {
    if (response.destroyed) return;
    const slow = setTimeout(() => this.begin(), HEADERS_AFTER_MS).unref();
    response.on('close', () => {
      clearTimeout(slow);
      clearInterval(this.keepAlive);
    });
  }

  get isOpen(): boolean {
    return !this.response.writableEnded && !this.response.destroyed;
  }

  /** Makes it an event stream. */
  begin(): void {
    if (this.response.headersSent || !this.isOpen) return;
    const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache, no-transform' };
    this.response.writeHead(200, headers).flushHeaders();
    this.keepAlive = setInterval(() => this.write(': keepalive\n\n'), KEEP_ALIVE_MS).unref();
  }

  send(message: JSONRPCMessage): void {
    this.begin();
    this.write(`event: message\ndata: ${stringifyJson(message)}\n\n`);
  }

  finish(reply?: JSONRPCMessage): void {
    const { response } = this;
    if (reply && !response.headersSent) {
      response.setHeader('content-type', 'application/json').end(stringifyJson(reply));
      return;
    }
    if (reply) this.send(reply);
    if (--this.requests === 0) this.end();
  }

  end(): void {
    this.begin();
    if (this.isOpen) this.response.end();
  }

  private write(text: string): void {
    if (this.isOpen) this.response.write(text);
  }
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
  private getStream: ReplyStream | undefined;

  get isListening(): boolean {
    return this.getStream?.isOpen === true;
  }

  listen(response: ServerResponse): void {
    this.getStream = new ReplyStream(response, Infinity);
    this.getStream.begin();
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

  /** Handles a request that no client sent, and discards its reply. */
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
    else (this.outlets.get(relatedRequestId) ?? this.getStream)?.send(message);
    return Promise.resolve();
  }

  close(): Promise<void> {
    for (const id of this.outlets.keys()) this.finish(id);
    this.getStream?.end();
    this.onclose?.();
    return Promise.resolve();
  }

  private finish(id: unknown, reply?: JSONRPCMessage): void {
    this.outlets.get(id)?.finish(reply);
    this.outlets.delete(id);
  }
}
