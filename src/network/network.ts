import type { Environment } from '../processes/login-environment';
import type { EditorProxySettings } from './editor-settings';
import { asUnreachable, isUnknownAuthority, Unreachable } from './failure';
import { configuredProxy, proxyFor, type NetworkSettings } from './proxy-rules';
import type { RoutingClient } from './routing-client';

/** It has no timeout of its own. It rejects with `Unreachable` if nothing was sent. */
export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

type Dispatcher = NonNullable<RequestInit['dispatcher']>;

// Node's fetch gives up after five silent minutes, but a call has its own clocks. Node shares its dispatcher
// under this symbol.
const noTimeoutDispatcher = {
  dispatch(options, handler) {
    const shared = Reflect.get(globalThis, Symbol.for('undici.globalDispatcher.1')) as Dispatcher;
    return shared.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
} as Dispatcher;

/** Every HTTP request that a host makes, under the user's proxies and certificate authorities. */
export class Network {
  private client: Promise<RoutingClient> | undefined;
  /** Origins whose certificates the global `fetch` did not trust. */
  private readonly privatelySigned = new Set<string>();

  constructor(
    private readonly environment: () => Promise<Environment>,
    private readonly editorSettings: () => EditorProxySettings,
  ) {}

  readonly fetch: Fetch = async (target, init = {}) => {
    const url = new URL(target);
    const settings = { env: await this.environment(), editor: this.editorSettings() };
    const proxy = proxyFor(url, settings);
    if (proxy && !/^(https?|socks5?):$/.test(URL.parse(proxy.address)?.protocol ?? '')) {
      const fix = 'Write it as http://host:port, https://host:port or socks5://host:port.';
      throw new Unreachable(`The proxy address in ${proxy.source} cannot be used.`, fix);
    }
    return this.send(url, init, settings).catch((error: unknown) => {
      throw asUnreachable(error, url.host, proxy) ?? error;
    });
  };

  async close(): Promise<void> {
    await (await this.client)?.close();
  }

  /** With no proxy named, the global `fetch` comes first: in VS Code it follows the system's proxy script. */
  private async send(url: URL, init: RequestInit, settings: NetworkSettings): Promise<Response> {
    if (!configuredProxy(url, settings) && !this.privatelySigned.has(url.origin)) {
      try {
        return await fetch(url, { ...init, dispatcher: noTimeoutDispatcher });
      } catch (error) {
        if (!isUnknownAuthority(error)) throw error;
        this.privatelySigned.add(url.origin);
      }
    }
    this.client ??= openClient(settings.env);
    return (await this.client).fetch(url, init, (next) => proxyFor(next, settings));
  }
}

/** undici is slow to load, and most users never need it. */
async function openClient(env: Environment): Promise<RoutingClient> {
  const [{ RoutingClient }, { trustedAuthorities }] = await Promise.all([
    import('./routing-client'),
    import('./authorities'),
  ]);
  return new RoutingClient(await trustedAuthorities(env));
}
