import {
  CLIENT_CAPABILITIES_META_KEY,
  LOG_LEVEL_META_KEY,
  type Result,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { MODERN_REVISION, TASKS_EXTENSION } from '../mcp/protocol';
import type { AgentLink, AgentQuestion } from '../contracts/session';
import {
  forwardCancel,
  metaOf,
  notifyDuring,
  sendProgress,
  type OpenRequest,
  type RequestHandler,
} from './agent-request';
import type { Params, AgentConnection } from './agent-connection';
import { InputRequests } from './input-requests';
import { hasCapability, reachesLevel, type AgentCapabilities } from './revisions';

export const envelopeOf = ({ mcpReq }: ServerContext): Params => ({ ...mcpReq.envelope });

const capabilitiesIn = (context: ServerContext) =>
  (envelopeOf(context)[CLIENT_CAPABILITIES_META_KEY] ?? {}) as AgentCapabilities;

export const declaresTasks = (context: ServerContext) =>
  capabilitiesIn(context).extensions?.[TASKS_EXTENSION] !== undefined;

export type RoundResult = { result: Result } | { inputRequests: Params };

/**
 * Serves an agent of 2026-07-28, which cannot be sent a request. A question ends its request, and it
 * answers by repeating that request. The work is started once, and goes on across these legs.
 */
export class ModernRequest implements AgentLink {
  readonly questions: InputRequests;
  readonly logLevel: string | undefined;
  private readonly capabilities: AgentCapabilities;
  private readonly cancel = new AbortController();
  private readonly outcome: Promise<Result>;
  private leg: OpenRequest | undefined;

  constructor(
    private readonly connection: AgentConnection,
    first: ServerContext,
    work: RequestHandler,
  ) {
    this.leg = first.mcpReq;
    this.questions = new InputRequests(first.mcpReq.inputResponses);
    this.capabilities = capabilitiesIn(first);
    this.logLevel = envelopeOf(first)[LOG_LEVEL_META_KEY] as string | undefined;
    const wantsProgress = first.mcpReq._meta?.progressToken !== undefined;
    if (first.mcpReq.signal.aborted && !connection.closed) this.cancel.abort();
    this.outcome = work({
      session: connection.session,
      agent: this,
      signal: this.cancel.signal,
      onProgress: wantsProgress ? (progress) => sendProgress(connection, this.leg, progress) : undefined,
      meta: metaOf(first.mcpReq),
      revision: MODERN_REVISION,
      acceptsTask: declaresTasks(first),
    });
  }

  /** Runs one leg, until the work has a result or a question. */
  async runRound({ mcpReq: leg }: ServerContext): Promise<RoundResult> {
    this.leg = leg;
    const stopForwarding = forwardCancel(this.connection, leg, this.cancel);
    this.questions.answer(leg.inputResponses);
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
      this.leg = this.questions.onAsked = undefined;
      stopForwarding();
    }
  }

  abandon(reason: string): void {
    this.questions.close(reason);
    if (!this.connection.closed) this.cancel.abort();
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
    if (method !== 'notifications/message' || !this.leg || this.logLevel === undefined) return;
    if (reachesLevel(params.level, this.logLevel)) notifyDuring(this.connection, this.leg, method, params);
  }
}
