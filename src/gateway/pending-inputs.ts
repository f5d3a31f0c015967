import { INVALID_PARAMS, ProtocolError, type Result } from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';
import type { RequestHandler } from './agent-request';
import { ModernRequest, type ModernContext } from './modern-request';
import type { AgentConnection } from './agent-connection';
import type { InputRequests } from './input-requests';
import { asString } from '../json/values';
import type { HostParts } from './parts';

interface Parked {
  /** The method and the name or URI, which the retry must repeat. */
  readonly subject: string;
  readonly request: ModernRequest;
  readonly expiry: NodeJS.Timeout;
}

/** A `requestState` is its session's id, its issuer, and a part of its own. */
const STATE = /^([\da-f]+)\.([\da-f-]{36})\.[\da-f-]{36}$/;
const NOT_PARKED =
  'This requestState is unknown: it was used, or it expired. The request was not ' +
  'started again. It may already have acted, so check job_list and its effect before you repeat it.';

/** One session's requests that wait for a 2026-07-28 agent to come back with answers. */
export class PendingInputs {
  private readonly parked = new Map<string, Parked>();
  private readonly tasks = new Map<string, InputRequests>();
  /** Tells our `requestState`s from those that an earlier host gave this session. */
  private readonly issuer = randomUUID();

  constructor(
    private readonly sessionId: string,
    private readonly parts: Pick<HostParts, 'config' | 'calls'>,
  ) {}

  async serve(
    connection: AgentConnection,
    context: ModernContext,
    subject: string,
    handler: RequestHandler,
  ): Promise<Result> {
    const state = context.mcpReq.requestState<unknown>();
    // A call that an earlier host left is a retry, which the pipeline never runs twice. Answers to that
    // host's own questions match none of ours, so the user is asked again.
    const [, sessionId, issuer] = STATE.exec(asString(state) ?? '') ?? [];
    const isRetry =
      sessionId === this.sessionId && issuer !== this.issuer && context.mcpReq.method === 'tools/call';
    const request =
      state === undefined || isRetry
        ? new ModernRequest(connection, context, handler)
        : this.take(state, subject);
    let kept = false;
    try {
      const round = await request.runRound(context);
      if ('inputRequests' in round) {
        kept = !context.mcpReq.signal.aborted;
        return { resultType: 'input_required', ...round, requestState: kept && this.park(subject, request) };
      }
      const { resultType, taskId } = round.result;
      if (resultType === 'task' && typeof taskId === 'string') kept = this.keepForTask(taskId, request);
      return round.result;
    } finally {
      if (!kept) request.questions.close('The agent has had its reply, and can answer no more questions.');
    }
  }

  /** A task's questions go out with `tasks/get`, and are answered by `tasks/update`. */
  questionsOf(taskId: string): InputRequests | undefined {
    return this.tasks.get(taskId);
  }

  endTask(taskId: string): void {
    this.tasks.get(taskId)?.close('The job has ended.');
    this.tasks.delete(taskId);
  }

  close(): void {
    for (const state of this.parked.keys()) this.drop(state, 'The agent has disconnected.');
    for (const questions of this.tasks.values()) questions.close('The agent has disconnected.');
    this.tasks.clear();
  }

  private keepForTask(taskId: string, { questions }: ModernRequest): boolean {
    if ((this.parts.calls.jobs.get(taskId)?.status ?? 'ended') === 'ended') return false;
    this.tasks.set(taskId, questions);
    return true;
  }

  private park(subject: string, request: ModernRequest): string {
    const { callIdleSeconds, callsInFlight } = this.parts.config().limits;
    const [oldest] = this.parked.keys();
    if (oldest && this.parked.size >= callsInFlight) this.drop(oldest, 'The agent left too many unanswered.');
    const state = `${this.sessionId}.${this.issuer}.${randomUUID()}`;
    const expiry = setTimeout(() => this.drop(state, 'The agent did not answer.'), callIdleSeconds * 1000);
    this.parked.set(state, { subject, request, expiry: expiry.unref() });
    return state;
  }

  private take(state: unknown, subject: string): ModernRequest {
    const parked = this.parked.get(state as string);
    if (parked?.subject !== subject) throw new ProtocolError(INVALID_PARAMS, NOT_PARKED);
    clearTimeout(parked.expiry);
    this.parked.delete(state as string);
    return parked.request;
  }

  private drop(state: string, reason: string): void {
    const parked = this.parked.get(state);
    clearTimeout(parked?.expiry);
    this.parked.delete(state);
    parked?.request.abandon(reason);
  }
}
