import { extractWWWAuthenticateParams, type FetchLike } from '@modelcontextprotocol/client';
import { asFault, clip, lost, notSent, type HelperFault } from '../client/fault';
import { detailOf, Unreachable } from '../../network/failure';
import type { HelperContext } from '../context';
import { bounded } from './bounded-body';
import type { Challenge, RemoteSettings } from './oauth';

export type Endpoint = ReturnType<typeof remoteEndpoint>;

export function remoteEndpoint(settings: RemoteSettings, context: HelperContext) {
  const { credentials, fetch, config } = context;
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
    return fetch(target, { ...init, headers }).catch((error: unknown) => {
      credentials.forgetRefusal();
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
        if (response.status >= 500) credentials.forgetRefusal();
        return response;
      }
      await response.body?.cancel();
      const hasNewToken =
        !renewed && (await credentials.renew(settings, token, challenge).catch(rethrowAsFault));
      if (!hasNewToken)
        throw credentials.refused(settings, challenge, token === undefined ? context.settings() : undefined);
    }
  }

  /** A fetch with the helper's headers and token. It rejects with a `HelperFault`. */
  function fetcher(onTooLarge: (fault: HelperFault) => void): FetchLike {
    return async (target, init) =>
      bounded(await authorized(target, init), config().limits.messageBytes, onTooLarge);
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
  return error instanceof Unreachable
    ? notSent(error.message, { fix: error.fix })
    : lost('disconnected', `The connection to ${host} dropped (${clip(detailOf(error))}).`);
}
