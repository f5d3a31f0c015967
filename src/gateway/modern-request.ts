import type { ClientCapabilities, Result, ServerContext } from '@modelcontextprotocol/server';
import { Cancellation } from '../contracts/cancellation';
import { APPS_EXTENSION, META, MODERN_REVISION, TASKS_EXTENSION } from '../mcp/protocol';
import type { AgentLink, AgentQuestion } from '../contracts/session';
import { commonMembers, type RequestHandler } from './agent-request';
import type { AgentConnection, OpenRequest, Params } from './agent-connection';
import { InputRequests } from './input-requests';
import { hasCapability, reachesLevel } from './revisions';

/** As much of the SDK's context as a 2026-07-28 request needs. */
export interface ModernContext {
  readonly mcpReq: OpenRequest &
    Pick<ServerContext['mcpReq'], 'method' | 'envelope' | 'inputResponses' | 'requestState'>;
}

export const envelopeOf = ({ mcpReq }: ModernContext): Params => ({ ...mcpReq.envelope });

export const capabilitiesIn = (context: ModernContext) =>
  (envelopeOf(context)[META.capabilities] ?? {}) as ClientCapabilities;

export const declaresTasks = (context: ModernContext) =>
  capabilitiesIn(context).extensions?.[TASKS_EXTENSION] !== undefined;

export type RoundResult = { result: Result } | { inputRequests: Params };

/**
 * A request of a 2026-07-28 agent, which cannot be sent requests. A question is returned as `input_required`,
 * and the agent repeats the request with its answers. The handler starts once, and runs across these rounds.
 */
export class ModernRequest implements AgentLink {
  readonly questions: InputRequests;
  readonly logLevel: string | undefined;
  private readonly capabilities: ClientCapabilities;
  private readonly cancel = new Cancellation();
  private readonly outcome: Promise<Result>;
  private open: OpenRequest | undefined;

  constructor(
    private readonly connection: AgentConnection,
    first: ModernContext,
    handler: RequestHandler,
  ) {
    this.open = first.mcpReq;
    this.questions = new InputRequests(first.mcpReq.inputResponses);
    this.capabilities = capabilitiesIn(first);
    this.logLevel = envelopeOf(first)[META.logLevel] as string | undefined;
    if (first.mcpReq.signal.aborted && !connection.closed) this.cancel.abort();
    this.outcome = handler({
      session: connection.session,
      agent: this,
      signal: this.cancel,
      revision: MODERN_REVISION,
      acceptsTask: declaresTasks(first),
      ...commonMembers(connection, first.mcpReq, () => this.open),
    });
  }

  /** Runs one round trip, until the handler has a result or a question. */
  async runRound({ mcpReq: open }: ModernContext): Promise<RoundResult> {
    this.open = open;
    const stopForwarding = this.connection.forwardCancel(open, this.cancel);
    this.questions.answer(open.inputResponses);
    try {
      return await new Promise<RoundResult>((resolve, reject) => {
        this.outcome.then((result) => resolve({ result }), reject);
        // The delay gathers questions that are asked together into one round trip.
        this.questions.onAsked = () =>
          setImmediate(() => {
            const inputRequests = this.questions.outstanding();
            if (inputRequests) resolve({ inputRequests });
          });
        if (this.questions.outstanding()) this.questions.onAsked();
      });
    } finally {
      this.open = this.questions.onAsked = undefined;
      stopForwarding();
    }
  }

  abandon(reason: string): void {
    this.questions.close(reason);
    if (!this.connection.closed) this.cancel.abort();
  }

  get apps() {
    return this.capabilities.extensions?.[APPS_EXTENSION];
  }

  canAnswer(method: AgentQuestion, params?: Params): boolean {
    return (
      !this.questions.closed && !this.connection.closed && hasCapability(this.capabilities, method, params)
    );
  }

  ask(method: AgentQuestion, params: Params, signal: AbortSignal, key?: string): Promise<Params> {
    return this.questions.ask(method, params, signal, key);
  }

  /** 2026-07-28 has logs only for a request that asks for them, and nothing else to pass on. */
  notify(method: string, params: Params): void {
    if (method !== 'notifications/message' || !this.open || this.logLevel === undefined) return;
    if (reachesLevel(params.level, this.logLevel)) this.connection.notifyDuring(this.open, method, params);
  }
}
