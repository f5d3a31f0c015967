import {
  INVALID_REQUEST,
  ProtocolError,
  Server,
  type JSONRPCRequest,
  type Result,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type * as z from 'zod';
import { REVOKED } from '../contracts/session';
import {
  APPS_EXTENSION,
  capabilitiesOf,
  LEGACY_REVISIONS,
  META,
  SERVER_INFO,
  type Era,
} from '../mcp/protocol';
import type { RequestHandler } from './agent-request';
import { asJson } from '../json/values';
import { withInstructions } from './instructions';
import { serveLegacy } from './legacy-request';
import { capabilitiesIn, envelopeOf } from './modern-request';
import type { PendingInputs } from './pending-inputs';
import type { HostParts } from './parts';
import type { AgentConnection } from './agent-connection';

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

/** What a method's handler works with. */
export interface ServerScope {
  readonly parts: HostParts;
  readonly connection: AgentConnection;
  readonly pendingInputs: PendingInputs;
}

export interface MethodContext extends ServerScope {
  readonly server: AgentServer;
  readonly context: ServerContext;
}

export type Method = (server: AgentServer) => void;

export function method<Schema extends z.ZodType>(
  name: string,
  params: Schema,
  handle: (params: z.output<Schema>, request: MethodContext) => Result | Promise<Result>,
): Method {
  return (server) =>
    server.setRequestHandler(name, { params }, (given, context) => {
      const request = server.begin(context);
      // An empty list makes the agent drop its tools, and a refused call has a record.
      if (request.connection.session.revoked && !name.startsWith('tools/'))
        throw new ProtocolError(INVALID_REQUEST, REVOKED);
      return handle(given as z.output<Schema>, request);
    });
}

/** The SDK's server for one connection, or for one modern HTTP request. */
export class AgentServer extends Server {
  constructor(
    readonly scope: ServerScope,
    readonly era: Era,
    methods: readonly Method[],
  ) {
    super(SERVER_INFO, {
      capabilities: capabilitiesOf(era),
      supportedProtocolVersions: [...LEGACY_REVISIONS],
    });
    const { parts, connection } = scope;
    for (const register of methods) register(this);
    this.oninitialized = () => {
      connection.era = era;
      connection.session.setClientName(this.getClientVersion()?.name);
    };
    this.setNotificationHandler('notifications/roots/list_changed', () => {
      parts.helpers.rootsChanged(connection.session);
    });
  }

  begin(context: ServerContext): MethodContext {
    const client = this.era === 'modern' ? envelopeOf(context)[META.client] : this.getClientVersion();
    this.scope.connection.session.beginRequest((client as { name?: unknown } | undefined)?.name);
    return { server: this, context, ...this.scope };
  }

  showsApps(context: ServerContext): boolean {
    const declared = this.era === 'modern' ? capabilitiesIn(context) : this.getClientCapabilities();
    return declared?.extensions?.[APPS_EXTENSION] !== undefined;
  }

  /** Runs a handler that may report progress or ask the agent something. */
  serve(context: ServerContext, subject: string, handler: RequestHandler): Promise<Result> {
    const { connection, pendingInputs } = this.scope;
    if (this.era === 'legacy') return serveLegacy(this, connection, context.mcpReq, handler);
    return pendingInputs.serve(connection, context, `${context.mcpReq.method} ${subject}`, handler);
  }

  /** How the SDK checks an envelope and encodes a result, in this connection's revision. */
  get codec() {
    return this._wireCodec();
  }

  /**
   * The SDK would parse each result again, and drop the members that it does not know. It would also give
   * every client the same instructions.
   */
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    if (method !== 'initialize' && method !== 'server/discover') return handler;
    return async (request, context) => {
      const client = asJson(request.params?.clientInfo ?? envelopeOf(context)[META.client]);
      const { parts, connection } = this.scope;
      return withInstructions(await handler(request, context), client.name, parts, connection.session);
    };
  }
}
