import { SdkHttpError } from '@modelcontextprotocol/client';
import { protocolError, clip, HelperFault, lost, notSent } from '../client/fault';
import { asJson, asString, isTooDeep } from '../../json/values';
import { parseRpcError } from '../client/json-rpc-client';
import { parseMessage } from '../../mcp/parse-message';

/** What an error from the SDK's transport means for the request that met it. */
export function faultOfSend(error: unknown, inSession: boolean): HelperFault {
  if (error instanceof HelperFault) return error;
  if (error instanceof SdkHttpError)
    return faultOfStatus(error.status, asString(error.data.text) ?? '', inSession);
  const { message } = error as Error;
  // Fetch reports a body that broke off as a TypeError.
  return error instanceof TypeError
    ? lost('disconnected', `The connection dropped (${clip(message)}).`)
    : protocolError('invalid_reply', `Its answer is not JSON-RPC: ${clip(message)}`, {
        fix: 'Check its "url".',
      });
}

export function faultOfStatus(httpStatus: number, body: string, inSession: boolean): HelperFault {
  const message = `It answered with HTTP ${httpStatus}${body ? `: ${clip(body.trim())}` : '.'}`;
  // The specification says 404. Servers built from the SDK's examples say 400.
  if (inSession && (httpStatus === 404 || (httpStatus === 400 && /session|not initialized/i.test(body)))) {
    return notSent('It no longer knows this session.', { staleConnection: true });
  }
  // A proxy answers so when it has given up waiting, and the helper behind it may have acted.
  if (httpStatus >= 500 || httpStatus === 408) return lost('disconnected', message, { httpStatus });
  const reply = asJson(parseMessage(body));
  const rpc = parseRpcError(isTooDeep(reply) ? undefined : reply.error);
  if (rpc.facts.rpc) return new HelperFault(rpc.message, rpc.reply, { ...rpc.facts, httpStatus });
  return protocolError(`http_${httpStatus}`, message, { httpStatus, fix: 'Check its "url" and "headers".' });
}
