import type { Era } from '../mcp/protocol';
import { AgentServer } from './agent-server';
import type { AgentSession } from './agent-session';
import { helperMethods, legacyMethods } from './helper-methods';
import { PendingInputs } from './pending-inputs';
import type { HostParts } from './parts';
import { AgentConnection, type AgentTransport } from './agent-connection';
import { ResourceRoutes } from './resource-routes';
import { taskMethods } from './tasks';
import { toolMethods } from './tool-methods';

const METHODS = {
  legacy: [...toolMethods, ...helperMethods, ...legacyMethods],
  modern: [...toolMethods, ...helperMethods, ...taskMethods],
};

/** A session's state on this host: its connections, and its requests that wait for answers. */
export class ServedSession {
  readonly connections = new Set<AgentConnection>();
  readonly pendingInputs: PendingInputs;
  private readonly routes: ResourceRoutes;

  constructor(
    private readonly parts: HostParts,
    readonly session: AgentSession,
  ) {
    this.pendingInputs = new PendingInputs(session.id, parts);
    this.routes = new ResourceRoutes(parts.helpers, session);
  }

  addConnection(transport: AgentTransport): AgentConnection {
    const connection = new AgentConnection(this.parts, this.session, this.routes, transport);
    this.connections.add(connection);
    return connection;
  }

  removeConnection(connection: AgentConnection): void {
    connection.close();
    this.connections.delete(connection);
  }

  serverFor(connection: AgentConnection, era: Era): AgentServer {
    const { parts, pendingInputs } = this;
    return new AgentServer({ parts, connection, pendingInputs }, era, METHODS[era]);
  }

  close(): void {
    for (const connection of this.connections) this.removeConnection(connection);
    this.pendingInputs.close();
  }
}
