import { createSecureContext } from 'node:tls';
import { Agent, fetch, ProxyAgent, type Dispatcher, type RequestInit as UndiciInit } from 'undici';
import type { Proxy } from './proxy-rules';

/**
 * Sends requests through the proxy that `route` gives, and trusts the given authorities. It uses undici's own
 * `fetch`, because VS Code replaces the global one with a version that drops a request's dispatcher.
 */
export class RoutingClient {
  private readonly direct: Agent;
  private readonly proxies = new Map<string, ProxyAgent>();
  private readonly tls;

  constructor(authorities: string[]) {
    // Given as `ca`, they would all be parsed again for each connection.
    this.tls = { secureContext: createSecureContext({ ca: authorities }) };
    this.direct = new Agent({ connect: this.tls });
  }

  /** `route` is asked again after a redirect. */
  async fetch(url: URL, init: RequestInit, route: (url: URL) => Proxy | undefined): Promise<Response> {
    const dispatcher = {
      dispatch: (options, handler) =>
        this.agentFor(route(new URL(options.origin ?? url))).dispatch(
          { ...options, headersTimeout: 0, bodyTimeout: 0 },
          handler,
        ),
    } as Dispatcher;
    const response = await fetch(url, { ...(init as UndiciInit), dispatcher });
    // The MCP SDK checks `instanceof Response`, which undici's class would fail.
    return new Response(response.body, response);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.direct, ...this.proxies.values()].map((agent) => agent.destroy()));
  }

  private agentFor(proxy: Proxy | undefined): Dispatcher {
    if (!proxy) return this.direct;
    const { address: uri, authorization: token } = proxy;
    const key = `${uri} ${token}`;
    // Most proxies tunnel only to port 443, so plain HTTP is sent to them as it is.
    const options = { uri, token, proxyTunnel: false, requestTls: this.tls, proxyTls: this.tls };
    const agent = this.proxies.get(key) ?? new ProxyAgent(options);
    this.proxies.set(key, agent);
    return agent;
  }
}
