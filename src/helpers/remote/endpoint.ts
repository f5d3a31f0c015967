import { extractWWWAuthenticateParams, type FetchLike } from '@modelcontextprotocol/client';
import { asFault, clip, lost, notSent, type HelperFault } from '../client/fault';
import { asJson } from '../../json/values';
import { bounded } from './bounded-body';
import type { Challenge, RemoteSettings } from './oauth';
import type { Credentials } from './credentials';

/** Failures that come before any byte of the request is sent. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_|ERR_SSL_WRONG)|CERT|UNABLE_TO_VERIFY/;

export type Endpoint = ReturnType<typeof remoteEndpoint>;

export function remoteEndpoint(settings: RemoteSettings, credentials: Credentials, maxBytes: () => number) {
  const url = URL.parse(settings.url);
  if (!url || !['https:', 'http:'].includes(url.protocol) || url.username || url.password) {
    throw notSent('Its "url" is not a plain http or https address.', {
      fix: 'Correct it; a login goes in "headers".',
    });
  }
  const own = checkedHeaders(settings.headers);

  async function send(target: string | URL, init: RequestInit | undefined, token: string | undefined) {
    const headers = new Headers(init?.headers);
    for (const [name, value] of own) if (!headers.has(name)) headers.set(name, value);
    if (token) headers.set('authorization', `Bearer ${token}`);
    return fetch(target, { ...init, headers, dispatcher: noTimeoutDispatcher }).catch((error: unknown) => {
      throw networkFault(error, new URL(target).host);
    });
  }

  /** Retries once with a renewed token. That is safe, since a 401 or a missing scope means that nothing ran. */
  async function authorized(target: string | URL, init: RequestInit | undefined): Promise<Response> {
    for (let renewed = false; ; renewed = true) {
      const token = await credentials.token(settings);
      const response = await send(target, init, token);
      const challenge = challengeIn(response);
      if (!challenge) {
        if (response.ok) credentials.accepted(token !== undefined || own.has('authorization'));
        return response;
      }
      await response.body?.cancel();
      const hasNewToken =
        !renewed && (await credentials.renew(settings, token, challenge).catch(rethrowAsFault));
      if (!hasNewToken) throw credentials.refused(settings, challenge);
    }
  }

  /** A fetch with the helper's headers and token. It rejects with a `HelperFault`. */
  function fetcher(onTooLarge: (fault: HelperFault) => void): FetchLike {
    return async (target, init) => bounded(await authorized(target, init), maxBytes(), onTooLarge);
  }

  return { url, fetcher };
}

function rethrowAsFault(error: unknown): never {
  throw asFault(error);
}

function checkedHeaders(headers: Record<string, string>): Headers {
  try {
    return new Headers(headers);
  } catch {
    // The platform's message would quote the value, which is likely a token.
    throw notSent('One of its "headers" has a character that HTTP does not allow.', {
      fix: 'Look for a line break.',
    });
  }
}

function challengeIn(response: Response): Challenge | undefined {
  if (response.status !== 401 && response.status !== 403) return undefined;
  const { scope, resourceMetadataUrl, error } = extractWWWAuthenticateParams(response);
  if (error === 'insufficient_scope') return { authorization: error, scope, resourceMetadataUrl };
  return response.status === 401 ? { authorization: 'missing', scope, resourceMetadataUrl } : undefined;
}

function networkFault(error: unknown, host: string): HelperFault {
  const { code, message, syscall } = asJson(asJson(error).cause ?? error);
  const detail = clip(String(code ?? message));
  return syscall === 'connect' || NEVER_CONNECTED.test(detail) || message === 'bad port'
    ? notSent(`${host} cannot be reached (${detail}).`, {
        fix: 'Check its "url", and that the server is running.',
      })
    : lost('disconnected', `The connection to ${host} dropped (${detail}).`);
}

type Dispatcher = NonNullable<RequestInit['dispatcher']>;

// Node's fetch gives up after five silent minutes, but a call has its own clocks. Undici shares its
// dispatcher under this symbol, so going through it keeps any proxy that has been set.
const noTimeoutDispatcher = {
  dispatch(options, handler) {
    const shared = Reflect.get(globalThis, Symbol.for('undici.globalDispatcher.1')) as Dispatcher;
    return shared.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
} as Dispatcher;
