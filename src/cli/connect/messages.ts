import { discoverResult, initializeResult, META, MODERN_REVISION } from '../../mcp/protocol';
import { RECEIVED_AT } from '../../gateway/socket/hello';
import { RPC } from '../../mcp/error-codes';
import { stringifyJson } from '../../json/exact-number';

export type Id = string | number;

/** A JSON-RPC message, as far as `connect` reads it. The host checks the rest. */
export interface Message {
  readonly id?: Id | null;
  readonly method?: string;
  readonly params?: Record<string, unknown> & { readonly _meta?: Record<string, unknown> };
  readonly result?: unknown;
  readonly error?: unknown;
}

export const encode = (message: Message) => stringifyJson({ jsonrpc: '2.0', ...message });

export function failure(id: Id | null, code: number, message: string, data?: unknown): Message {
  return { id, error: { code, message, data } };
}

export function isMessage(value: unknown): value is Message {
  if (typeof value !== 'object' || value === null) return false;
  const { id, method } = value as Record<string, unknown>;
  if (typeof method !== 'string') return method === undefined && ('result' in value || 'error' in value);
  return id === undefined || typeof id === 'string' || Number.isSafeInteger(id);
}

const claimedRevision = ({ params }: Message) => params?._meta?.[META.revision];

/** The agent's clock runs while a call waits for a host, so the host counts from the same moment. */
export function dated(call: Message, at: number): Message {
  return { ...call, params: { ...call.params, _meta: { ...call.params?._meta, [RECEIVED_AT]: at } } };
}

/** The reply to a request that needs no host, if it is one. */
export function ownReply(id: Id, request: Message): Message | undefined {
  const { method, params } = request;
  if (method === 'initialize') return { id, result: initializeResult(params?.protocolVersion) };
  if (method === 'ping') return { id, result: {} };
  if (method !== 'server/discover') return undefined;
  const requested = claimedRevision(request);
  if (requested === MODERN_REVISION) return { id, result: discoverResult() };
  const data = { supported: [MODERN_REVISION], requested };
  return failure(id, RPC.unsupportedRevision, 'Unsupported protocol version', data);
}

const JOB_READERS = ['job_wait', 'job_list', 'read_output'];

export const HOST_STOPPED = "Callkeeper's host stopped during this call.";

/** A call gets a tool error rather than a protocol error, because agents show only the first to their model. */
export function refusal(id: Id, request: Message, text: string): Message {
  if (request.method !== 'tools/call') return failure(id, RPC.internalError, text);
  const isModern = claimedRevision(request) !== undefined;
  const content = [{ type: 'text', text }];
  return { id, result: { content, isError: true, ...(isModern && { resultType: 'complete' }) } };
}

/** The reply to a call that the host may have received, and will not answer. */
export function cutOff(id: Id, call: Message, cause: string): Message {
  const advice = JOB_READERS.some((name) => name === call.params?.name)
    ? 'This tool only reads, and shell jobs outlive the host. Call it again.'
    : 'The outcome of the call is unknown: it may have run, and it was not sent again. To find out, send ' +
      'exactly the same call again. Callkeeper will not run it twice: you get its result or its job, if it has one.';
  return refusal(id, call, `${cause} ${advice}`);
}

/** What to tell an agent after a change of host, for a listen filter or for an agent that has none. */
export function listChanges(filter?: Record<string, unknown>, subscriptionId?: Id): Message[] {
  return ['tools', 'prompts', 'resources']
    .filter((list) => !filter || filter[`${list}ListChanged`])
    .map((list) => ({
      method: `notifications/${list}/list_changed`,
      params: filter && { _meta: { [META.subscription]: subscriptionId } },
    }));
}
