import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import * as z from 'zod';
import type { Session } from '../contracts/session';
import { FileWatch } from '../state/file-watch';
import type { Hello } from './socket/hello';
import { HttpListener, type HttpState } from './http/listener';
import { LineStream } from './socket/line-stream';
import type { HostParts } from './parts';
import { SessionRegistry } from './session-registry';
import { listenOnSocket, whenNoHost } from './socket/listener';

export { AlreadyListening } from './socket/listener';

interface GatewayOptions extends HostParts {
  readonly status: () => unknown;
  readonly stop: (id: string) => Promise<string | undefined>;
  readonly onSessionEnd: (session: Session) => void;
}

const helloSchema: z.ZodType<Hello> = z.union([
  z.object({ kind: z.literal('status') }),
  z.object({ kind: z.literal('stop'), id: z.string() }),
  z.object({
    kind: z.literal('agent'),
    secret: z.string().min(1),
    folder: z.string(),
    helper: z.string().optional(),
    token: z.string().optional(),
  }),
]);

/** The agents' side of a host. It loads the SDK only when the first agent comes. */
export class Gateway extends EventEmitter<{ change: [] }> {
  private readonly registry: SessionRegistry;
  private readonly httpListener: HttpListener;
  private readonly connections = new Set<LineStream>();
  private stopListening: (() => void) | undefined;
  private profileWatcher: FileWatch | undefined;
  private closed = false;

  constructor(private readonly options: GatewayOptions) {
    super();
    const { onSessionEnd } = options;
    this.registry = new SessionRegistry({
      parts: options,
      onSessionEnd,
      onChange: () => this.emit('change'),
    });
    this.httpListener = new HttpListener(options, this.registry);
  }

  get http(): HttpState {
    return this.httpListener.state;
  }

  get httpAddress(): string | undefined {
    return this.http.kind === 'listening' ? this.http.address : undefined;
  }

  /** Whether some request waits for its agent to come back with answers. */
  get hasParkedCalls(): boolean {
    return this.registry.hasParkedCalls;
  }

  sessions(): Session[] {
    return this.registry.sessions();
  }

  /** Throws `AlreadyListening` if another host has the workspace. */
  async listen(): Promise<void> {
    this.stopListening = await listenOnSocket(this.options.paths, (socket) => this.attach(socket));
    if (this.closed) return this.stopListening();
    // `callkeeper setup` makes tokens and flips switches from another process.
    this.profileWatcher = new FileWatch([this.options.profiles.folder], () => this.reconfigure());
    await this.httpListener.update();
    this.emit('change');
  }

  /** Resolves once no other host listens for the workspace. Rejects if `signal` aborts. */
  whenFree(signal: AbortSignal): Promise<void> {
    const { home, id } = this.options.paths;
    return whenNoHost(home, id, signal);
  }

  /** Takes a connection that opens with a hello. */
  attach(stream: Duplex): void {
    const lines = new LineStream(stream, () => this.options.config().limits.messageBytes);
    this.connections.add(lines);
    lines.onLine = (line) => {
      lines.onLine = () => lines.close();
      this.greet(lines, line).catch(() => lines.close());
    };
    void lines.closed.then(() => this.connections.delete(lines));
  }

  reconfigure(): void {
    this.registry.refresh();
    if (this.stopListening) void this.httpListener.update().then(() => this.emit('change'));
  }

  /** Sessions are not ended: their agents come back to the next host. */
  async close(): Promise<void> {
    this.closed = true;
    this.profileWatcher?.close();
    this.registry.close();
    // The port is free before a host that waits for the socket hears of it.
    await this.httpListener.close();
    this.stopListening?.();
    for (const lines of this.connections) lines.close();
  }

  private async greet(lines: LineStream, line: string): Promise<void> {
    const hello = helloSchema.parse(JSON.parse(line));
    if (hello.kind === 'status' || hello.kind === 'stop') {
      lines.send(
        hello.kind === 'stop' ? { stopped: await this.options.stop(hello.id) } : this.options.status(),
      );
      return lines.close();
    }
    const { serveStream } = await import('./socket/endpoint');
    if (this.closed) return lines.close();
    await serveStream(lines, hello, this.options, this.registry);
  }
}
