import { RPC } from '../helpers/fault';
import { asJson } from '../helpers/json';

const TOO_DEEP = 'The request ran, but its reply is nested too deeply to pass on. Do not repeat it.';

/** A message as JSON. A helper's reply may be too deep for that, and its agent must be answered all the same. */
export function encode(message: unknown): string {
  try {
    return JSON.stringify(message);
  } catch (error) {
    const { id, method } = asJson(message);
    if (id === undefined || method !== undefined) throw error;
    return JSON.stringify({ jsonrpc: '2.0', id, error: { code: RPC.internalError, message: TOO_DEEP } });
  }
}
