import { INTERNAL_ERROR, INVALID_PARAMS, type JSONRPCMessage } from '@modelcontextprotocol/server';
import { Cancellation } from '../../contracts/cancellation';
import { asJson, isJson, type Json } from '../../json/values';
import type { RequestId } from '../../helpers/client/transport';
import type { AgentServer } from '../agent-server';
import type { OpenRequest } from '../agent-connection';
import type { RequestHandler } from '../agent-request';
import { serveLegacy } from '../legacy-request';
import { answerCall, type CallParams } from '../tool-methods';
import { RPC } from '../../mcp/error-codes';

const RESERVED = 'io.modelcontextprotocol/';

interface PlainCall {
  readonly id: RequestId;
  readonly params: CallParams & { readonly _meta?: Json };
}

const isId = (value: unknown) => typeof value === 'string' || Number.isSafeInteger(value);

/** Well formed, and with nothing in it that the SDK would read or take out. */
function isPlainCall(message: Json): message is Json & PlainCall {
  const { jsonrpc, id, method, params } = message;
  if (method !== 'tools/call' || jsonrpc !== '2.0' || !isId(id) || !isJson(params)) return false;
  if (typeof params.name !== 'string' || !isJson(params.arguments ?? {})) return false;
  const meta = params._meta;
  if (meta === undefined) return true;
  if (!isJson(meta) || (meta.progressToken !== undefined && !isId(meta.progressToken))) return false;
  return !Object.keys(meta).some((key) => key.startsWith(RESERVED));
}

/**
 * Takes an older agent's ordinary tool calls past the SDK, whose dispatch checks each message eight
 * times. They reach the same handler. Any other message, and any unusual call, is left to the SDK.
 */
export class DirectCalls {
  private readonly open = new Map<unknown, Cancellation>();
  /** Set while the SDK may not have got to a message yet. A retry must not overtake its own cancellation. */
  private behindSdk: NodeJS.Immediate | undefined;

  constructor(
    private readonly server: AgentServer,
    private readonly send: (reply: JSONRPCMessage) => void,
  ) {}

  /** Whether it has taken the message. */
  take(message: Json): boolean {
    if (message.method === 'notifications/cancelled')
      this.open.get(asJson(message.params).requestId)?.abort();
    if (this.server.era !== 'legacy') return false;
    if (!this.behindSdk && this.server.scope.connection.era === 'legacy' && isPlainCall(message)) {
      void this.serve(message);
      return true;
    }
    this.behindSdk ??= setImmediate(() => (this.behindSdk = undefined));
    return false;
  }

  private async serve({ id, params }: PlainCall): Promise<void> {
    const { server } = this;
    const { connection } = server.scope;
    const signal = new Cancellation();
    const request: OpenRequest = {
      id,
      _meta: params._meta,
      signal,
      notify: (notification) => server.notification(notification, { relatedRequestId: id }),
    };
    this.open.set(id, signal);
    try {
      connection.session.beginRequest(server.getClientVersion()?.name);
      const answer: RequestHandler = (agentRequest) => answerCall(params, server, agentRequest);
      const result = await serveLegacy(server, connection, request, answer, signal);
      if (!signal.aborted) this.send({ jsonrpc: '2.0', id, result });
    } catch (error) {
      if (!signal.aborted) this.send({ jsonrpc: '2.0', id, error: rpcErrorOf(error) });
    } finally {
      if (this.open.get(id) === signal) this.open.delete(id);
    }
  }
}

/** As the SDK words a handler's error, so that an agent cannot tell the two ways apart. */
function rpcErrorOf(error: unknown) {
  const { code, message, data } = error as Error & { code?: number; data?: unknown };
  const known = code !== undefined && Number.isSafeInteger(code) ? code : INTERNAL_ERROR;
  return { code: known === RPC.resourceNotFound ? INVALID_PARAMS : known, message, data };
}
