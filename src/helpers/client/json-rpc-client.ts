import { asFault, protocolError, lost, notSent, rpcFault, type HelperFault } from './fault';
import {
  asJson,
  asRequestId,
  asString,
  DEEPEST_MESSAGE,
  isJson,
  isTooDeep,
  type Json,
} from '../../json/values';
import type { OpenTransport, RequestId, HelperTransport } from './transport';
import { RPC } from '../../mcp/error-codes';

const MOST_ABANDONED = 256;
const MOST_QUESTIONS = 256;

export interface RequestOptions {
  /** Cancels the request at the helper. */
  readonly signal?: AbortSignal | undefined;
  readonly headers?: Record<string, string> | undefined;
  readonly onSent?: (id: number) => void;
  /** Receives a result that comes after the cancellation. */
  readonly onLate?: ((result: Json) => void) | undefined;
}

export interface ClientHandlers {
  onRequest(method: string, params: Json, signal: AbortSignal, origin?: RequestId): Promise<Json>;
  onNotification(method: string, params: Json, origin?: RequestId): void;
  trace(direction: 'sent' | 'received', message: Json): void;
}

/**
 * JSON-RPC with one helper. The SDK's client does not serve here: it hides request ids and late
 * replies, which records need, and on 2026-07-28 it fails a whole list for one malformed tool.
 */
export class JsonRpcClient {
  private resolveClosed!: (fault: HelperFault) => void;
  /** Resolves with what ended the connection. */
  readonly closed = new Promise<HelperFault>((resolve) => (this.resolveClosed = resolve));
  closedBy: HelperFault | undefined;
  transport: HelperTransport | undefined;
  private lastId = 0;
  private readonly pending = new Map<unknown, (reply: Json | HelperFault, message?: Json) => void>();
  private readonly abandoned = new Map<unknown, (result: Json) => void>();
  private readonly questions = new Map<unknown, AbortController>();

  constructor(private readonly handlers: ClientHandlers) {}

  async open(openTransport: OpenTransport): Promise<void> {
    this.transport = await openTransport({
      onMessage: (message, origin) => this.receive(message, origin),
      onFault: (id, fault) => this.pending.get(id)?.(fault),
      onClose: (fault) => this.end(fault),
    });
  }

  /** Rejects with a `HelperFault`. It has no timeout. */
  request(method: string, params: Json, options: RequestOptions = {}): Promise<Json> {
    const { signal, headers, onSent, onLate } = options;
    if (signal?.aborted) return Promise.reject(notSent('The request was cancelled.'));
    if (this.closedBy) return Promise.reject(notSent(this.closedBy.message, { staleConnection: true }));
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      const settle = (reply: Json | HelperFault, message: Json = {}) => {
        this.pending.delete(id);
        signal?.removeEventListener('abort', cancel);
        if (method === 'tools/call' && hasBareResult(message)) resolve({ content: message.result });
        else if (reply instanceof Error) reject(reply);
        else resolve(reply);
      };
      const cancel = () => {
        settle(lost('cancelled', 'The request was cancelled.'));
        this.abandon(id, asString(signal?.reason), onLate);
      };
      this.pending.set(id, settle);
      signal?.addEventListener('abort', cancel);
      onSent?.(id);
      try {
        void this.send({ jsonrpc: '2.0', id, method, params }, headers);
      } catch (error) {
        settle(asFault(error));
      }
    });
  }

  async notify(method: string, params?: Json): Promise<void> {
    await this.send({ jsonrpc: '2.0', method, ...(params && { params }) });
  }

  private send(message: Json, headers?: Record<string, string>): void | Promise<void> {
    if (this.closedBy) return;
    this.handlers.trace('sent', message);
    return this.transport?.send(message, headers);
  }

  private abandon(id: number, reason: string | undefined, onLate: RequestOptions['onLate']): void {
    if (!this.transport?.abandon?.(id))
      void this.notify('notifications/cancelled', { requestId: id, reason });
    if (onLate) this.abandoned.set(id, onLate);
    if (this.abandoned.size > MOST_ABANDONED) this.abandoned.delete(this.abandoned.keys().next().value);
  }

  private receive(message: Json, origin?: RequestId): void {
    this.handlers.trace('received', message);
    const { id, method } = message;
    if (isTooDeep(message)) return this.refuseDeep(message, origin);
    const params = asJson(message.params);
    if (typeof method !== 'string') this.receiveReply(message, origin);
    else if (id !== undefined) void this.answer(id, method, params, origin);
    else if (method === 'notifications/cancelled') this.questions.get(params.requestId)?.abort();
    else this.handlers.onNotification(method, params, origin);
  }

  private refuseDeep({ id, method }: Json, origin?: RequestId): void {
    const cause = `nested more than ${DEEPEST_MESSAGE} levels deep.`;
    const error = { code: RPC.invalidParams, message: `The request is ${cause}` };
    if (typeof method !== 'string')
      this.pending.get(replyId(id, origin))?.(lost('too_large', `Its reply was ${cause}`));
    else if (asRequestId(id) !== undefined) void this.send({ jsonrpc: '2.0', id, error });
  }

  private receiveReply(message: Json, origin?: RequestId): void {
    const id = replyId(message.id, origin);
    const reply = isJson(message.result) && !message.error ? message.result : parseRpcError(message.error);
    this.pending.get(id)?.(reply, message);
    // An error after a cancellation mostly says "cancelled", which tells nothing about the effect.
    if (!(reply instanceof Error)) this.abandoned.get(id)?.(reply);
    this.abandoned.delete(id);
  }

  private async answer(id: unknown, method: string, params: Json, origin?: RequestId): Promise<void> {
    // A helper that logs its messages to stdout sends each of them twice.
    if (this.questions.has(id)) return;
    const withdrawn = new AbortController();
    this.questions.set(id, withdrawn);
    try {
      if (this.questions.size > MOST_QUESTIONS) throw new Error('Too many requests are waiting.');
      const result = await this.handlers.onRequest(method, params, withdrawn.signal, origin);
      if (!withdrawn.signal.aborted) await this.send({ jsonrpc: '2.0', id, result });
    } catch (cause) {
      const { code, message, data } = cause as Json;
      const error = { code: Number.isInteger(code) ? code : RPC.internalError, message, data };
      if (!withdrawn.signal.aborted) await this.send({ jsonrpc: '2.0', id, error });
    } finally {
      this.questions.delete(id);
    }
  }

  private end(fault: HelperFault): void {
    this.closedBy ??= fault;
    this.resolveClosed(fault);
    for (const settle of this.pending.values()) settle(fault);
    for (const question of this.questions.values()) question.abort();
    this.abandoned.clear();
  }
}

/** A result that is no object is still the answer of a call that ran. */
const hasBareResult = (message: Json) => 'result' in message && !isJson(message.result) && !message.error;

export function parseRpcError(error: unknown): HelperFault {
  const { code, message, data } = asJson(error);
  if (!Number.isInteger(code))
    return protocolError('invalid_reply', 'Its reply held neither a result nor an error.');
  return rpcFault({
    code: Number(code),
    message: asString(message) ?? '',
    ...(data !== undefined && { data }),
  });
}

/** Some helpers echo a numeric id as a string. */
function replyId(id: unknown, origin: RequestId | undefined): number {
  return Number(asRequestId(id) ?? origin);
}
