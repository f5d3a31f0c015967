import { INTERNAL_ERROR, INVALID_PARAMS, type JSONRPCMessage } from '@modelcontextprotocol/server';
import { Cancellation } from '../../contracts/cancellation';
import { asJson, isJson, type Json } from '../../json/values';
import type { RequestId } from '../../helpers/client/transport';
import type { AgentServer } from '../agent-server';
import type { RequestHandler } from '../agent-request';
import { serveLegacy } from '../legacy-request';
import type { ModernContext } from '../modern-request';
import { answerCall, type CallParams } from '../tool-methods';
import { RPC } from '../../mcp/error-codes';
import { META, MODERN_REVISION, SERVER_INFO } from '../../mcp/protocol';

const RESERVED = 'io.modelcontextprotocol/';
const ENVELOPE: readonly string[] = [META.revision, META.client, META.capabilities, META.logLevel];

interface PlainCall {
  readonly id: RequestId;
  readonly params: CallParams;
  /** What a 2026-07-28 agent says of itself in each request's `_meta`. */
  readonly envelope?: Json;
  /** The rest of `_meta`. */
  readonly meta?: Json;
}

const isId = (value: unknown): value is RequestId => typeof value === 'string' || Number.isSafeInteger(value);

/** Undefined unless it is well formed, and holds nothing but an envelope for the SDK to read or take out. */
function plainCallOf({ jsonrpc, id, method, params }: Json): PlainCall | undefined {
  if (method !== 'tools/call' || jsonrpc !== '2.0' || !isId(id) || !isJson(params)) return undefined;
  if (typeof params.name !== 'string' || !isJson(params.arguments ?? {})) return undefined;
  if ('requestState' in params || 'inputResponses' in params) return undefined;
  const call = { id, params: params as CallParams };
  const given = params._meta;
  if (given === undefined) return call;
  if (!isJson(given) || (given.progressToken !== undefined && !isId(given.progressToken))) return undefined;
  const members = Object.entries(given);
  const rest = members.filter(([key]) => !ENVELOPE.includes(key));
  if (rest.some(([key]) => key.startsWith(RESERVED))) return undefined;
  if (rest.length === members.length) return { ...call, meta: given };
  const envelope = Object.fromEntries(members.filter(([key]) => ENVELOPE.includes(key)));
  return { ...call, envelope, meta: rest.length > 0 ? Object.fromEntries(rest) : undefined };
}

/**
 * Takes an agent's ordinary tool calls past the SDK, whose dispatch checks each message eight
 * times. They reach the same handler. Any other message, and any unusual call, is left to the SDK.
 */
export class DirectCalls {
  private readonly open = new Map<unknown, Cancellation>();
  /** Set while the SDK may not have got to a message yet. A retry must not overtake its own cancellation. */
  private behindSdk: NodeJS.Immediate | undefined;
  /** The SDK keeps a 2026-07-28 server only once it has seen more than a probe, so it gets the first call. */
  private isEraSettled = false;

  constructor(
    private readonly server: AgentServer,
    private readonly send: (reply: JSONRPCMessage) => void,
  ) {}

  /** Whether it has taken the message. */
  take(message: Json): boolean {
    if (message.method === 'notifications/cancelled')
      this.open.get(asJson(message.params).requestId)?.abort();
    const call = this.behindSdk ? undefined : plainCallOf(message);
    if (call && this.mayBypassSdk(call)) {
      void this.serve(call);
      return true;
    }
    this.behindSdk ??= setImmediate(() => (this.behindSdk = undefined));
    return false;
  }

  private mayBypassSdk({ envelope }: PlainCall): boolean {
    const { server, isEraSettled } = this;
    if (server.era === 'legacy') return !envelope && server.scope.connection.era === 'legacy';
    if (envelope?.[META.revision] !== MODERN_REVISION || server.codec.checkInboundEnvelope({ envelope }))
      return false;
    this.isEraSettled = true;
    return isEraSettled;
  }

  private async serve({ id, params, envelope, meta }: PlainCall): Promise<void> {
    const { server } = this;
    const { connection, pendingInputs } = server.scope;
    const signal = new Cancellation();
    const mcpReq: ModernContext['mcpReq'] = {
      id,
      method: 'tools/call',
      _meta: meta,
      envelope,
      signal,
      requestState: () => undefined,
      notify: (notification) => server.notification(notification, { relatedRequestId: id }),
    };
    this.open.set(id, signal);
    try {
      const client = envelope ? asJson(envelope[META.client]) : server.getClientVersion();
      connection.session.beginRequest(client?.name);
      const answer: RequestHandler = (agentRequest) => answerCall(params, server, agentRequest);
      const answered = await (envelope
        ? pendingInputs.serve(connection, { mcpReq }, `tools/call ${params.name}`, answer)
        : serveLegacy(server, connection, mcpReq, answer, signal));
      const result = server.codec.encodeResult('tools/call', answered, SERVER_INFO);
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
