import { asJson, type Json } from '../json/values';
import type { Proxy } from './proxy-rules';

const NO_CONNECTION =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_(CONNECT_TIMEOUT|PRX|SOCKS)|ERR_TLS_|ERR_SSL_WRONG)|CERT/;
const UNKNOWN_AUTHORITY = /UNABLE_TO_(VERIFY|GET_ISSUER)|SELF_SIGNED|CERT_UNTRUSTED/;
/** undici has no code for a proxy's refusal, only these two messages. */
const PROXY_REFUSAL = /^Proxy (?:response|Authentication Required) \((\d+)\)/;

/** A request failed before any of it reached its server. The message is a whole sentence. */
export class Unreachable extends Error {
  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

/** The code of the system's or TLS's error behind a failed fetch, or else its message. */
export function detailOf(error: unknown): string {
  const { code, message } = causeOf(error);
  return String(typeof code === 'string' ? code : message);
}

export const isUnknownAuthority = (error: unknown) => UNKNOWN_AUTHORITY.test(detailOf(error));

/** Undefined if the request may have arrived. */
export function asUnreachable(error: unknown, host: string, proxy?: Proxy): Unreachable | undefined {
  const { message, syscall } = causeOf(error);
  const detail = detailOf(error);
  if (isUnknownAuthority(error)) {
    return new Unreachable(
      `The certificate of ${host} is signed by an authority that is not trusted (${detail}).`,
      "Name that authority's PEM file in NODE_EXTRA_CA_CERTS in your login shell, and restart Callkeeper.",
    );
  }
  const status = PROXY_REFUSAL.exec(String(message))?.[1];
  if (!status && syscall !== 'connect' && !NO_CONNECTION.test(detail) && message !== 'bad port')
    return undefined;
  if (!proxy) {
    const fix = 'Check its "url", and that the server is running.';
    return new Unreachable(`${host} cannot be reached (${detail}).`, fix);
  }
  const through = `through the proxy ${new URL(proxy.address).host}`;
  return new Unreachable(
    `${host} cannot be reached ${through} (${status ? `HTTP ${status}` : detail}).`,
    status === '407'
      ? `The proxy wants a login. Write it in ${proxy.source}, as http://user:password@host:port.`
      : `Check ${proxy.source}, or add the host to NO_PROXY.`,
  );
}

function causeOf(error: unknown): Json {
  const { cause } = asJson(error);
  return cause ? causeOf(cause) : asJson(error);
}
