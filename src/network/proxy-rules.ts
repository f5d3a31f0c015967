import { BlockList, isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { orNothing } from '../errors/caught';
import type { Environment } from '../processes/login-environment';
import type { EditorProxySettings } from './editor-settings';

export interface NetworkSettings {
  readonly env: Environment;
  readonly editor: EditorProxySettings;
}

export interface Proxy {
  /** With a scheme. It may hold a password, so a message shows only its host. */
  readonly address: string;
  /** The setting or variable that named it. */
  readonly source: string;
  readonly authorization?: string | undefined;
}

const LOOPBACK = ['localhost', '127.0.0.0/8', '::1', '0.0.0.0'];

/** The proxy that the user has set for a URL's scheme, whatever its exceptions. As in VS Code, `http.proxy` wins. */
export function configuredProxy({ protocol }: URL, { env, editor }: NetworkSettings): Proxy | undefined {
  if (editor.proxy) return proxyAt(editor.proxy, 'the setting http.proxy', editor.proxyAuthorization);
  // Like npm and VS Code, and unlike curl, https falls back to `http_proxy`.
  const names = [...(protocol === 'https:' ? ['https_proxy'] : []), 'http_proxy', 'all_proxy'];
  const name = names.flatMap((lower) => [lower, lower.toUpperCase()]).find((each) => env[each]?.trim());
  return name === undefined ? undefined : proxyAt(env[name] ?? '', name);
}

/** Undefined if the request goes directly. */
export function proxyFor(url: URL, settings: NetworkSettings): Proxy | undefined {
  const { env, editor } = settings;
  const exceptions = [env.no_proxy, env.NO_PROXY, ...(editor.noProxy ?? [])].join().split(/[\s,;]+/);
  const isExcepted = [...LOOPBACK, ...exceptions].some((entry) => entry && covers(entry.toLowerCase(), url));
  return isExcepted ? undefined : configuredProxy(url, settings);
}

function proxyAt(written: string, source: string, authorization?: string): Proxy {
  // A URL parser would take a part of `CORP\name` or `pass#word` for the proxy's host, so the login is cut off first.
  const [, scheme = 'http', login, host = ''] = /^(?:(\w+):\/\/)?(?:(.*)@)?(.*)$/s.exec(written.trim()) ?? [];
  // The proxy resolves names under either spelling.
  const start = `${scheme.replace(/^socks5h$/i, 'socks5')}://`;
  if (!login) return { address: start + host, source, authorization };
  const [user = '', password = ''] = login.split(/:(.*)/s, 2).map((part) => unescape(part));
  return {
    address: `${start}${encodeURIComponent(user)}:${encodeURIComponent(password)}@${host}`,
    source,
    // undici sends no login that lacks a password.
    authorization: authorization ?? `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
  };
}

/** An exception is `*`, a domain with its subdomains, an address, or a CIDR range. A port may follow a host. */
function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== (port || (protocol === 'https:' ? '443' : '80'))) return false;
  const [host, wanted] = [bare(hostname), bare(name.replace(/^\*?\./, ''))];
  if (isIP(host)) return orNothing(() => isInRange(host, wanted)) ?? false;
  return host === wanted || host.endsWith(`.${wanted}`);
}

const bare = (host: string) => host.replace(/^\[|[\].]$/g, '');
const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function isInRange(address: string, range: string): boolean {
  if (range.endsWith('.*')) return address.startsWith(range.slice(0, -1));
  const [base = '', bits = isIP(base) === 6 ? 128 : 32] = range.split('/');
  if (!isIP(base)) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(bits), familyOf(base));
  return list.check(address, familyOf(address));
}
