import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LONGEST_TIMER_MS } from '../../time/units';
import type { HttpEndpoint } from './endpoint';
import { httpAddressOf, listenOnStablePort } from './port';
import type { HostParts } from '../parts';
import type { SessionRegistry } from '../session-registry';

const SILENCE_MS = 60_000;

export type HttpState =
  | { readonly kind: 'off' }
  | { readonly kind: 'listening'; readonly address: string }
  | { readonly kind: 'failed'; readonly problem: string };

/** Keeps the loopback port open while HTTP is switched on and some agent has a token. */
export class HttpListener {
  state: HttpState = { kind: 'off' };
  private open: { server: Server; port: number | undefined } | undefined;
  private endpoint: Promise<HttpEndpoint> | undefined;
  private updating = Promise.resolve();
  private closed = false;

  constructor(
    private readonly parts: HostParts,
    private readonly registry: SessionRegistry,
  ) {}

  /** Never rejects: agents on the socket do not depend on the port. */
  update(): Promise<void> {
    return (this.updating = this.updating
      .then(() => this.apply())
      .catch(({ message }: Error) => {
        this.state = { kind: 'failed', problem: `Cannot serve HTTP: ${message}` };
      }));
  }

  /** The system would go on accepting connections for a stopped process, and their agents would wait. */
  refuseDuring(stopProcess: () => void): Promise<void> {
    this.updating = this.updating.then(() => {
      this.open?.server.close().closeAllConnections();
      this.open = undefined;
      stopProcess();
    });
    return this.update();
  }

  close(): Promise<void> {
    this.closed = true;
    return this.update();
  }

  private async apply(): Promise<void> {
    const { paths, config, profiles } = this.parts;
    const { enabled, port } = config().http;
    const wanted = !this.closed && enabled && profiles.list().length > 0;
    const endpoint = await this.endpoint;
    if (wanted && this.open && this.open.port === port) return endpoint?.dropRevoked();
    // Sessions outlast a suspension.
    if (this.open || !wanted) {
      endpoint?.close();
      this.endpoint = undefined;
    }
    this.open?.server.close().closeAllConnections();
    this.open = undefined;
    this.state = { kind: 'off' };
    if (!wanted) return;

    // Node looks for stalled connections twice a minute. An idle host must not poll, so each has a timer instead.
    const server = createServer({ connectionsCheckingInterval: LONGEST_TIMER_MS }, (request, response) => {
      this.endpoint ??= import('./endpoint').then(
        (loaded) => new loaded.HttpEndpoint(this.parts, this.registry),
      );
      this.endpoint.then((ready) => ready.handle(request, response)).catch(() => response.destroy());
    });
    server.timeout = SILENCE_MS;
    await listenOnStablePort(server, paths, port).catch((cause: Error) => {
      server.close();
      throw new Error(`${cause.message}. Free the port, or choose another with http.port.`, { cause });
    });
    this.open = { server, port };
    this.state = { kind: 'listening', address: httpAddressOf((server.address() as AddressInfo).port) };
  }
}
