import { setImmediate as nextTurn } from 'node:timers/promises';
import { valueAt } from '../../config/jsonc';
import type { Redactor } from '../../secrets/redaction';
import type { AgentLink, Session } from '../../contracts/session';
import { HelperRequests, type HelperRequest } from './requests';
import { follow, type FollowContext } from './follow';
import { requestMeta, type HandshakeResult } from './handshake';
import { asJson, type Json } from '../../json/values';
import { JsonRpcClient, type RequestOptions } from './json-rpc-client';
import { LOG_LEVELS, META } from '../../mcp/protocol';
import {
  answerableCapabilities,
  answerQuestion,
  type QuestionTargets,
  type HelperQuestion,
} from './questions';
import type { RunOutput } from '../lifecycle/run-output';
import { unlessAborted, within } from '../../async/waiting';
import type { HttpHeaders, RequestId } from './transport';

const SET_LEVEL_MS = 1000;

/** An MCP client for one run of a helper. It hides the differences between protocol revisions. */
export class Connection {
  readonly rpc: JsonRpcClient;
  /** Set by `connectHelper`, before anyone else is given the connection. */
  handshake!: HandshakeResult;
  private readonly requests = new HelperRequests();
  private readonly links = new WeakMap<Session, AgentLink>();
  private readonly acknowledgements = new Map<unknown, () => void>();
  private logRank = Infinity;

  constructor(
    private readonly answerers: QuestionTargets,
    private readonly output: RunOutput,
    private readonly redactor: Redactor,
    /** Takes a notification that belongs to no request. */
    private readonly onNotification: (method: string, params: Json) => void,
  ) {
    this.rpc = new JsonRpcClient({
      onRequest: (...request) => this.answer(...request),
      onNotification: (...notification) => this.handleNotification(...notification),
      trace: (direction, message) => output.trace(direction, message),
    });
  }

  /** 2026-07-28 over HTTP repeats some arguments in headers. */
  get mirrorsArguments(): boolean {
    return this.handshake.era === 'modern' && this.rpc.transport?.pid === undefined;
  }

  /** Whether the helper declared this capability, or this part of one. */
  offers(...path: string[]): boolean {
    return Boolean(valueAt(this.handshake.capabilities, path));
  }

  /** A request of our own, which no agent made. */
  request(method: string, params: Json, options?: RequestOptions): Promise<Json> {
    const modern = this.handshake.era === 'modern';
    return this.rpc.request(method, modern ? { ...params, _meta: requestMeta() } : params, options);
  }

  /** Forwards an agent's request, and resolves with its final result. */
  async forward(pending: HelperRequest, method: string, params: Json, headers?: HttpHeaders): Promise<Json> {
    const { session, agent } = pending.caller;
    this.links.set(session, agent);
    if (agent.logLevel) await this.lowerLogLevel(agent.logLevel);
    const token = this.requests.add(pending);
    try {
      const followContext = this.followContext(pending, headers);
      const _meta = this.metaFor(pending, params._meta, token);
      return withoutEnvelope(await follow(followContext, method, { ...params, _meta }));
    } finally {
      this.requests.remove(token);
    }
  }

  /** Opens a 2026-07-28 `subscriptions/listen`. Resolves when it ends. */
  async listen(notifications: Json, signal: AbortSignal, onAcknowledged: () => void): Promise<void> {
    let id: number | undefined;
    const onSent = (sent: number) => this.acknowledgements.set((id = sent), onAcknowledged);
    try {
      await this.request('subscriptions/listen', { notifications }, { signal, onSent });
    } finally {
      this.acknowledgements.delete(id);
    }
  }

  /** Only an older helper is notified. A modern one asks for the roots within each request. */
  rootsChanged(session: Session): void {
    const agent = this.links.get(session);
    if (!agent || this.handshake.era === 'modern') return;
    this.answerers.rootsFrom = agent;
    void this.rpc.notify('notifications/roots/list_changed');
  }

  /** An older helper has one level for all agents, so it gets the most verbose that any has asked for. */
  private lowerLogLevel(level: string): Promise<unknown> | undefined {
    const rank = LOG_LEVELS.indexOf(level);
    if (rank < 0 || rank >= this.logRank || this.handshake.era === 'modern' || !this.offers('logging'))
      return;
    this.logRank = rank;
    return within(SET_LEVEL_MS, this.request('logging/setLevel', { level })).catch(() => undefined);
  }

  private followContext(pending: HelperRequest, headers?: HttpHeaders): FollowContext {
    const { era } = this.handshake;
    const { signal, waiting, onLate } = pending.caller;
    const onSent = (id: number) => {
      pending.firstId ??= id;
      pending.latestId = id;
    };
    const isFinal = ({ task, resultType = 'complete' }: Json) => !task && resultType === 'complete';
    const late = onLate && ((result: Json) => isFinal(result) && onLate(withoutEnvelope(result)));
    return {
      era,
      pending,
      request: (method, params) =>
        method.startsWith('tasks/')
          ? this.request(method, params, { signal, onSent })
          : this.rpc.request(method, params, { signal, onSent, headers, onLate: late }),
      sendAndForget: (method, params) => void this.request(method, params).catch(() => undefined),
      ask: (method, params, key) => {
        const question = { method, params, signal, owner: pending, key };
        const answer = unlessAborted(signal, this.ask(question));
        return waiting ? waiting(answer) : answer;
      },
    };
  }

  /** The agent's `_meta`, with its revision, client info, capabilities and progress token replaced by ours. */
  private metaFor({ caller }: HelperRequest, given: unknown, token: number): Json {
    const isLegacy = this.handshake.era === 'legacy';
    if (isLegacy && given === undefined && caller.progress) return { progressToken: token };
    const {
      [META.revision]: revision,
      [META.client]: client,
      [META.capabilities]: capabilities,
      [META.logLevel]: logLevel = caller.agent.logLevel,
      progressToken,
      ...meta
    } = asJson(given);
    if (caller.progress) meta.progressToken = token;
    if (isLegacy) return meta;
    return {
      ...meta,
      ...requestMeta(answerableCapabilities(caller.agent, this.answerers)),
      [META.logLevel]: logLevel,
    };
  }

  private ask(question: HelperQuestion): Promise<Json> {
    return answerQuestion({ ...question, params: this.redactor.known(question.params) }, this.answerers);
  }

  private async answer(
    method: string,
    params: Json,
    withdrawn: AbortSignal,
    origin?: RequestId,
  ): Promise<Json> {
    if (method === 'ping') return {};
    // The helper's task is followed here, and its id would mean nothing to the agent.
    const { [META.task]: task, ..._meta } = asJson(params._meta);
    const question = { method, params: task ? { ...params, _meta } : params, signal: withdrawn };
    // The reply that created the task may be in the same chunk. Let it be handled first, to know the owner.
    if (task) await nextTurn(undefined, { signal: withdrawn });
    const owner = this.requests.ownerOf(origin, asJson(task).taskId);
    if (typeof owner === 'string') return this.requests.pauseIdleTimers(this.ask(question));
    const signal = AbortSignal.any([withdrawn, owner.caller.signal]);
    const answer = this.ask({ ...question, signal, owner });
    return origin === undefined
      ? this.requests.pauseIdleTimers(answer)
      : (owner.caller.waiting?.(answer) ?? answer);
  }

  private handleNotification(method: string, raw: Json, origin?: RequestId): void {
    const { [META.subscription]: subscription, ..._meta } = asJson(raw._meta);
    const { _meta: withSubscription, ...rest } = raw;
    const params = this.redactor.known(Object.keys(_meta).length > 0 ? { ...rest, _meta } : rest);
    if (method === 'notifications/progress') return this.requests.reportProgress(params);
    if (method === 'notifications/subscriptions/acknowledged')
      return this.acknowledgements.get(subscription)?.();
    if (method === 'notifications/message') {
      this.output.log(params);
      const owner = this.requests.ownerOf(origin, undefined);
      if (owner === 'unclear') return;
      if (owner !== 'none') return owner.caller.agent.notify(method, params);
    }
    this.onNotification(method, params);
  }
}

function withoutEnvelope(result: Json): Json {
  if (result.resultType === undefined && result._meta === undefined) return result;
  const { resultType, _meta, ...rest } = result;
  const { [META.server]: server, [META.task]: task, ...meta } = asJson(_meta);
  return Object.keys(meta).length > 0 ? { ...rest, _meta: meta } : rest;
}
