import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import * as z from 'zod';
import { selectionSchema } from '../changes/review';
import type { Session } from '../contracts/session';
import { parseJson } from '../json/parse';
import { asJson } from '../json/values';
import { FileWatch } from '../state/file-watch';
import { HookEndpoint, type HookParts } from './hooks/hook-endpoint';
import { HttpListener, type HttpState } from './http/listener';
import type { HostParts } from './parts';
import { SessionRegistry } from './session-registry';
import type { Handover } from './socket/handover';
import {
  HOST_CLOSING,
  type AgentHello,
  type Hello,
  type HookHello,
  type UndoAnswer,
  type UndoHello,
  type Welcome,
} from './socket/hello';
import { LineStream } from './socket/line-stream';

interface GatewayOptions {
  readonly parts: HostParts & HookParts;
  readonly handover: Handover;
  readonly isBackground: boolean;
  /** What is wrong with the config. A background host can say so only through its agents' logs. */
  readonly warnings: () => string[];
  readonly status: () => unknown;
  readonly stop: (id: string) => Promise<string | undefined>;
  readonly undo: (hello: UndoHello) => Promise<UndoAnswer>;
  readonly onDelivered: (callId: string) => void;
  readonly onSessionEnd: (session: Session) => void;
}

const helloSchema: z.ZodType<Hello> = z.union([
  z.object({ kind: z.literal('status') }),
  z.object({ kind: z.literal('stop'), id: z.string() }),
  z.object({
    kind: z.literal('undo'),
    selection: selectionSchema,
    gaps: z.array(z.string()).optional(),
    digest: z.string().optional(),
    by: z.object({ agent: z.string(), callId: z.string() }).optional(),
  }),
  z.object({ kind: z.literal('successor'), workspace: z.string() }),
  z.object({
    kind: z.literal('agent'),
    secret: z.string().min(1),
    folder: z.string(),
    helper: z.string().optional(),
    token: z.string().optional(),
    delivered: z.array(z.string()).optional(),
    parent: z.number().optional(),
    environment: z.record(z.string(), z.string()).optional(),
    isNew: z.boolean().optional(),
  }),
  // Our own dialects make a hook's event, on a socket that only this user can open.
  z.custom<HookHello>((hello) => asJson(hello).kind === 'hook'),
]);

/** The agents' side of a host. It loads the SDK only when the first agent comes. */
export class Gateway extends EventEmitter<{ change: []; profiles: [] }> {
  readonly hooks: HookEndpoint;
  private readonly registry: SessionRegistry;
  private readonly httpListener: HttpListener;
  /** Each connection, and whether its `connect` sends unanswered calls to the next host. */
  private readonly connections = new Map<LineStream, { resends: boolean }>();
  private profileWatch: FileWatch | undefined;
  private state: 'new' | 'open' | 'closed' = 'new';

  constructor(private readonly options: GatewayOptions) {
    super();
    const { parts } = options;
    // An agent's hooks and its `connect` share a session, which ends with the last of them.
    const onSessionEnd = (session: Session) => {
      if (!this.sessions().some(({ id }) => id === session.id)) options.onSessionEnd(session);
    };
    this.hooks = new HookEndpoint(parts, () => this.registry.sessions());
    this.hooks.on('sessionEnd', onSessionEnd).on('change', () => this.emit('change'));
    const hookedName = (id: string) =>
      this.hooks.conversations.list().find(({ session }) => session.id === id)?.session.agent;
    this.registry = new SessionRegistry({
      parts,
      hookedName,
      onSessionEnd,
      onChange: () => this.emit('change'),
    });
    this.httpListener = new HttpListener(parts, this.registry);
  }

  get http(): HttpState {
    return this.httpListener.state;
  }

  sessions(): Session[] {
    const connected = this.registry.sessions();
    const hooked = this.hooks.conversations.list().map(({ session }) => session);
    return [...connected, ...hooked.filter(({ id }) => !connected.some((other) => other.id === id))];
  }

  async open(): Promise<void> {
    this.state = 'open';
    this.hooks.open();
    // `callkeeper setup` makes tokens and flips switches from another process.
    this.profileWatch = new FileWatch([this.options.parts.profiles.folder], () => {
      this.reconfigure();
      this.emit('profiles');
    });
    await this.httpListener.update();
    this.emit('change');
  }

  /** Takes a connection that opens with a hello. */
  attach(stream: Duplex): void {
    const lines = new LineStream(stream, () => this.options.parts.config().limits.messageBytes);
    this.connections.set(lines, { resends: false });
    lines.onLine = (line) => {
      lines.onLine = () => lines.close();
      this.greet(lines, line).catch(() => lines.close());
    };
    void lines.closed.then(() => this.connections.delete(lines));
  }

  reconfigure(): void {
    this.registry.refresh();
    if (this.state === 'open') void this.httpListener.update().then(() => this.emit('change'));
  }

  /** For Ctrl+Z: stops this process, and refuses agents over HTTP until it is resumed. */
  suspend(): Promise<void> {
    return this.httpListener.refuseDuring(() => process.kill(process.pid, 'SIGSTOP'));
  }

  /** Every call that has run must have had its reply. Sessions are not ended: they go on at the next host. */
  async close(): Promise<void> {
    this.state = 'closed';
    this.profileWatch?.close();
    this.registry.close();
    for (const [lines, { resends }] of this.connections) {
      if (resends) lines.send({ method: HOST_CLOSING, params: this.terms() });
      lines.close();
    }
    await this.httpListener.close();
  }

  private terms(): Welcome {
    const { parts, isBackground, handover } = this.options;
    const { limits, jobs } = parts.config();
    // No window is about to return to a workspace that had none.
    const reconnectSeconds = isBackground && !handover.isWanted ? 0 : limits.reconnectSeconds;
    return {
      messageBytes: limits.messageBytes,
      reconnectSeconds,
      foregroundSeconds: jobs.callPromoteSeconds,
    };
  }

  private async greet(lines: LineStream, line: string): Promise<void> {
    const { parts, handover, status, stop } = this.options;
    const hello = helloSchema.parse(parseJson(line));
    switch (hello.kind) {
      case 'status':
        lines.send(status());
        return lines.close();
      case 'stop':
        lines.send({ stopped: await stop(hello.id) });
        return lines.close();
      case 'undo':
        lines.send(await this.options.undo(hello));
        return lines.close();
      case 'successor':
        this.connections.delete(lines);
        return handover.serveSuccessor(lines, hello.workspace === parts.paths.id);
      case 'hook':
        return this.hooks.serve(lines, hello);
      case 'agent':
        return this.serveAgent(lines, hello);
    }
  }

  private async serveAgent(lines: LineStream, hello: AgentHello): Promise<void> {
    const { parts, isBackground, warnings, onDelivered } = this.options;
    hello.delivered?.forEach(onDelivered);
    const { serveStream } = await import('./socket/endpoint');
    const secret = (await this.hooks.conversations.secretFor(hello)) ?? hello.secret;
    if (this.state === 'closed') return;
    if (hello.environment) parts.learnEnvironment(hello.environment);
    if (this.connections.has(lines)) this.connections.set(lines, { resends: hello.delivered !== undefined });
    const greeting = { terms: () => this.terms(), warnings: isBackground ? warnings() : [] };
    await serveStream(lines, { ...hello, secret }, { parts, registry: this.registry, ...greeting });
  }
}
