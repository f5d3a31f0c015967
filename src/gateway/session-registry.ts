import type { Session } from '../contracts/session';
import { AgentSession } from './agent-session';
import type { AgentHello } from './socket/hello';
import type { HostParts } from './parts';
import type { AgentConnection } from './agent-connection';
import type { ServedSession } from './served-session';

interface RegistryOptions {
  readonly parts: HostParts;
  readonly hookedName: (id: string) => string | undefined;
  readonly onChange: () => void;
  readonly onSessionEnd: (session: Session) => void;
}

/** The sessions on this host, and the news that goes out to them. */
export class SessionRegistry {
  private readonly served = new Set<ServedSession>();

  constructor(private readonly options: RegistryOptions) {
    const { helpers, calls } = options.parts;
    helpers.on('list', (list) => this.connections().forEach((connection) => connection.listChanged(list)));
    helpers.on('notification', (helper, method, params, sessionId) => {
      const connections = this.connections().filter(
        ({ session }) => (sessionId ?? session.id) === session.id,
      );
      for (const connection of connections) connection.forwardNotification(helper, method, params);
    });
    calls.jobs.on('promoted', (job) =>
      this.connections().forEach((connection) => connection.jobPromoted(job)),
    );
    calls.jobs.on('ended', (job) => {
      for (const { pendingInputs } of this.served) pendingInputs.endTask(job.id);
      for (const connection of this.connections()) connection.jobEnded(job);
    });
  }

  sessions(): AgentSession[] {
    return [...this.served].map(({ session }) => session);
  }

  newSession(identity: Omit<AgentHello, 'kind' | 'delivered'>): AgentSession {
    const { parts, hookedName, onChange } = this.options;
    const hasHelper = (name: string) => Object.hasOwn(parts.config().mcpServers, name);
    return new AgentSession({
      ...identity,
      profiles: parts.profiles,
      hasHelper,
      hookedName,
      onRename: onChange,
    });
  }

  add(served: ServedSession): void {
    this.served.add(served);
    this.options.onChange();
  }

  /** The agent has left. If it `isReconnecting`, only its requests end, and its grants and helpers stay. */
  end(served: ServedSession, { isReconnecting = false } = {}): void {
    if (!this.served.delete(served)) return;
    served.session.end();
    served.close();
    if (!isReconnecting) this.options.onSessionEnd(served.session);
    this.options.onChange();
  }

  /** A config or a profile has changed. */
  refresh(): void {
    for (const { session } of this.served) session.refresh();
    for (const connection of this.connections()) {
      connection.transport.reconfigured?.();
      connection.listChanged('tools');
    }
  }

  /** The host is going, but the agents are not: their sessions go on at the next host. */
  close(): void {
    for (const served of this.served) served.close();
    this.served.clear();
  }

  private connections(): AgentConnection[] {
    return [...this.served].flatMap(({ connections }) => [...connections]);
  }
}
