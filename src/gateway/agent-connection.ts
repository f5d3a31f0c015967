import type { ServerContext } from '@modelcontextprotocol/server';
import { isDeepStrictEqual } from 'node:util';
import type { Cancellation, CancelSignal } from '../contracts/cancellation';
import type { Delivery } from '../calls/call';
import type { Era } from '../mcp/protocol';
import { jobIdOf, type Job } from '../contracts/job';
import type { Session } from '../contracts/session';
import type { ToolDefinition } from '../contracts/tool';
import type { AgentSession } from './agent-session';
import type { ResourceRoutes, Route } from './resource-routes';
import { reachesLevel } from './revisions';
import type { HostParts } from './parts';

export type Params = Record<string, unknown>;

/** One JSON-RPC request, until it is answered. On 2026-07-28, an `AgentRequest` may take several. */
export type OpenRequest = Pick<ServerContext['mcpReq'], 'id' | '_meta' | 'notify'> & { signal: CancelSignal };

/** The way back for one request's reply, where each request has its own. */
export interface ReplyRoute {
  /** Call this just before the reply is sent. Resolves with whether it reached the agent. */
  confirm(): Promise<boolean>;
  onDrop(listener: () => void): void;
}

/** What a transport provides for one connection to an agent. */
export interface AgentTransport {
  /** Sends a notification that belongs to no request. */
  push(method: string, params?: Params): void;
  /** Whether a message that belongs to no request would arrive. */
  canPush(): boolean;
  /** The agent is not reading, so progress and logs are dropped rather than stored. */
  congested(): boolean;
  /** The session that a request belongs to, if narrower than the agent's: one of several HTTP clients. */
  caller?(): Session;
  reconfigured?(): void;
  /** Set if the other end confirms the replies that reach the agent. */
  readonly delivery?: Delivery;
  routeOf?(requestId: OpenRequest['id']): ReplyRoute;
}

interface Subscription {
  readonly uri: string;
  readonly route: Route | undefined;
  readonly release: Promise<(() => void) | undefined>;
}

const UPDATED = 'notifications/resources/updated';

/** One MCP connection of a session: its subscriptions, and the notifications that it is sent. */
export class AgentConnection {
  /** Undefined until it has finished the old handshake or opened a listen stream. */
  era: Era | undefined;
  logLevel: string | undefined;
  /** Once it is closed, an aborted request is no cancellation by the agent. */
  closed = false;
  private readonly subscriptions = new Map<unknown, Subscription[]>();
  private offered: readonly ToolDefinition[];

  constructor(
    private readonly parts: Pick<HostParts, 'catalog' | 'helpers' | 'calls'>,
    readonly session: AgentSession,
    readonly routes: ResourceRoutes,
    readonly transport: AgentTransport,
  ) {
    this.offered = parts.catalog.view(session).definitions;
  }

  /** Subscribes under a key, which is a URI or a listen request. Rejects if a helper refuses. */
  async subscribe(key: unknown, uris: readonly string[]): Promise<void> {
    const { helpers } = this.parts;
    const made = uris.map((uri) => {
      const route = jobIdIn(uri) === undefined ? this.routes.find(uri) : undefined;
      const release = Promise.resolve(route && helpers.subscribe(route.helper, route.uri, this.session));
      return { uri, route, release };
    });
    this.unsubscribe(key);
    this.subscriptions.set(key, made);
    if (this.closed) this.unsubscribe(key);
    await Promise.all(made.map(({ release }) => release));
  }

  /** Subscribes for an acknowledged `subscriptions/listen`, which has no way to report a helper's refusal. */
  listen(key: unknown, uris: readonly string[]): void {
    this.era = 'modern';
    const subscribe = () => this.subscribe(key, uris).catch(() => undefined);
    void subscribe();
    this.notifyIfEnded(uris);
    if (uris.every((uri) => jobIdIn(uri) ?? this.routes.known(uri))) return;
    // The URI may belong to a helper whose catalog has not been read yet.
    for (const listing of this.parts.helpers.listings())
      void listing.then(() => (this.subscriptions.has(key) ? subscribe() : undefined));
  }

  unsubscribe(key: unknown): void {
    for (const { release } of this.subscriptions.get(key) ?? []) {
      release.then((stop) => stop?.()).catch(() => undefined);
    }
    this.subscriptions.delete(key);
  }

  /** A subscriber may come after the job has ended, and would then wait for ever. */
  notifyIfEnded(uris: readonly string[]): void {
    for (const uri of uris) {
      const id = jobIdIn(uri);
      if (id && this.parts.calls.jobs.get(id)?.status === 'ended') this.notifyJobEnded(uri);
    }
  }

  jobPromoted(job: Job): void {
    if (job.sessionId === this.session.id) this.listChanged('resources');
  }

  jobEnded({ uri, sessionId }: Job): void {
    const pushed = this.era === 'legacy' && sessionId === this.session.id;
    if (pushed || this.subscribed().some((made) => made.uri === uri)) this.notifyJobEnded(uri);
  }

  listChanged(list: 'tools' | 'prompts' | 'resources'): void {
    if (list === 'tools') {
      const before = this.offered;
      this.offered = this.parts.catalog.view(this.session).definitions;
      if (isDeepStrictEqual(before, this.offered)) return;
    }
    this.push(`notifications/${list}/list_changed`);
  }

  /** A helper's notification that belongs to no request. */
  forwardNotification(helper: string, method: string, params: Params): void {
    if (!this.session.sees(helper) || this.transport.congested()) return;
    if (method === 'notifications/message') {
      if (this.era === 'legacy' && reachesLevel(params.level, this.logLevel ?? 'debug'))
        this.push(method, params);
    } else if (method === UPDATED && typeof params.uri === 'string') {
      for (const uri of this.subscribedNames(helper, params.uri)) this.push(method, { ...params, uri });
    }
  }

  /** Best effort: it is dropped if the agent is not reading, and a failure to send it is ignored. */
  notifyDuring(open: OpenRequest, method: string, params: Params): void {
    if (!this.transport.congested()) open.notify({ method, params }).catch(() => undefined);
  }

  /** Aborts `cancel` if the agent cancels the request, but not if it disconnects. Returns a function to stop. */
  forwardCancel({ signal }: OpenRequest, cancel: Cancellation): () => void {
    const forward = () => {
      if (!this.closed) cancel.abort();
    };
    if (signal.aborted) forward();
    signal.addEventListener('abort', forward);
    return () => signal.removeEventListener('abort', forward);
  }

  close(): void {
    this.closed = true;
    for (const key of this.subscriptions.keys()) this.unsubscribe(key);
  }

  /** The URIs to notify when `updated` changes. It may be a resource below the one that was subscribed to. */
  private subscribedNames(helper: string, updated: string): Set<string> {
    const names = this.subscribed().flatMap(({ uri, route }) => {
      if (route?.helper !== helper) return [];
      if (updated !== route.uri && !updated.startsWith(route.uri.replace(/\/?$/, '/'))) return [];
      // A listen stream carries only the URIs in its filter.
      return this.era === 'legacy' ? uri + updated.slice(route.uri.length) : uri;
    });
    return new Set(names);
  }

  /** Also unsubscribes: a job ends only once, and few agents unsubscribe by themselves. */
  private notifyJobEnded(jobUri: string): void {
    this.push(UPDATED, { uri: jobUri });
    this.unsubscribe(jobUri);
  }

  private subscribed(): Subscription[] {
    return [...this.subscriptions.values()].flat();
  }

  private push(method: string, params?: Params): void {
    if (this.era && !this.closed) this.transport.push(method, params);
  }
}

export function jobIdIn(uri: string): string | undefined {
  return uri.startsWith('callkeeper:') ? jobIdOf(uri) : undefined;
}
