import { META } from '../../mcp/protocol';
import type { AgentStdio, Line } from './agent-stdio';
import { cutOff, dated, encode, listChanges, ownReply, refusal, type Id, type Message } from './messages';

interface Request {
  readonly message: Message;
  readonly receivedAt: number;
  sent: boolean;
  /** The agent has had what it waits for: our own reply, or the acknowledgement of a listen. */
  served: boolean;
}

/** Opens the ids of our own requests, whose replies no agent gets. */
const OWN_ID = 'callkeeper-';
const LISTEN = 'subscriptions/listen';
const JOB_URI = 'callkeeper://jobs/';

const subscriptionKey = ({ params }: Message) => `uri ${String(params?.uri)}`;

/** What an agent has asked for and set up, kept so that one host can take over from another. */
export class ReplayState {
  private toHost: ((line: Line) => void) | undefined;
  private readonly requests = new Map<Id, Request>();
  /** The requests that a new host must hear again: the handshake, the log level and subscriptions. */
  private readonly settings = new Map<string, Message>();
  /** Each host counts its questions from 0, so a late answer under the host's id could fit the wrong one. */
  private readonly questions = new Map<Id, Id>();
  private lastQuestion = 0;
  private initialized = false;
  private hadHost = false;

  constructor(private readonly agent: AgentStdio) {}

  /** The requests on which the agent is waiting. */
  awaited(): Message[] {
    return [...this.requests.values()].filter(({ served }) => !served).map(({ message }) => message);
  }

  fromAgent(message: Message, line: Line): void {
    const { id, method } = message;
    if (method === undefined) return this.answerQuestion(message);
    if (id !== undefined && id !== null) {
      const sent = this.toHost !== undefined;
      this.requests.set(id, { message, receivedAt: Date.now(), sent, served: false });
    } else if (method === 'notifications/initialized') {
      this.initialized = true;
    } else if (method === 'notifications/cancelled') {
      const cancelled = message.params?.requestId as Id;
      if (this.requests.delete(cancelled)) this.agent.reply(cancelled);
    }
    this.toHost?.(line);
  }

  fromHost(message: Message, line: Line): void {
    const { id, method } = message;
    if (id === undefined || id === null) return this.notify(message, line);
    if (method !== undefined) {
      this.questions.set(++this.lastQuestion, id);
      return this.agent.send(encode({ ...message, id: this.lastQuestion }));
    }
    const request = this.requests.get(id);
    if (!request) return;
    this.requests.delete(id);
    if (message.error === undefined) this.remember(request.message);
    if (!request.served || request.message.method === LISTEN) this.agent.reply(id, line);
  }

  link(toHost: (line: Line) => void): void {
    this.toHost = toHost;
    [...this.settings.values()].forEach((message, index) => {
      toHost(encode({ ...message, id: `${OWN_ID}replay-${index}` }));
    });
    for (const request of this.requests.values()) {
      const { message, receivedAt } = request;
      request.sent = true;
      toHost(encode(message.method === 'tools/call' ? dated(message, receivedAt) : message));
    }
    if (this.initialized) {
      toHost(encode({ method: 'notifications/initialized' }));
      if (this.hadHost) for (const change of listChanges()) this.agent.send(encode(change));
    }
    this.hadHost = true;
  }

  /** Any reply shows that the host is alive. */
  ping(): void {
    this.toHost?.(encode({ id: `${OWN_ID}ping`, method: 'ping' }));
  }

  /**
   * With a `cause`, the host has gone without a word: a call that it may have received is answered here,
   * and never sent again. All other requests go to the next host.
   */
  unlink(cause?: string): void {
    this.toHost = undefined;
    for (const [id, request] of this.requests) {
      const { message, sent, served } = request;
      request.sent = false;
      if (cause !== undefined && sent && message.method === 'tools/call') {
        this.end(id, cutOff(id, message, cause));
      } else if (served && message.method !== LISTEN) {
        this.requests.delete(id);
      }
    }
    for (const requestId of this.questions.keys()) {
      const params = { requestId, reason: "Callkeeper's host stopped." };
      this.agent.send(encode({ method: 'notifications/cancelled', params }));
    }
    this.questions.clear();
  }

  answerHandshake(): void {
    for (const [id, request] of this.requests) {
      const reply = request.served ? undefined : ownReply(id, request.message);
      if (!reply) continue;
      request.served = true;
      if (!request.sent) this.requests.delete(id);
      this.remember(request.message);
      this.agent.reply(id, encode(reply));
    }
  }

  refuse(reason: string): void {
    for (const [id, { served, message }] of this.requests) {
      if (!served) this.end(id, refusal(id, message, reason));
    }
  }

  private end(id: Id, reply: Message): void {
    this.requests.delete(id);
    this.agent.reply(id, encode(reply));
  }

  private remember(message: Message): void {
    const { method } = message;
    if (method === 'initialize' || method === 'logging/setLevel') this.settings.set(method, message);
    if (method === 'resources/subscribe') this.settings.set(subscriptionKey(message), message);
    if (method === 'resources/unsubscribe') this.settings.delete(subscriptionKey(message));
  }

  private answerQuestion(answer: Message): void {
    const id = this.questions.get(answer.id as Id);
    if (id === undefined) return;
    this.questions.delete(answer.id as Id);
    this.toHost?.(encode({ ...answer, id }));
  }

  private notify(message: Message, line: Line): void {
    const { method, params } = message;
    if (method === 'notifications/cancelled') {
      const [requestId] = [...this.questions].find(([, id]) => id === params?.requestId) ?? [];
      if (requestId === undefined) return;
      this.questions.delete(requestId);
      return this.agent.send(encode({ method, params: { ...params, requestId } }));
    }
    if (method === 'notifications/resources/updated' && String(params?.uri).startsWith(JOB_URI)) {
      // A job ends once, so the next host need not tell of it again.
      this.settings.delete(subscriptionKey(message));
    }
    if (method === 'notifications/subscriptions/acknowledged') {
      const id = params?._meta?.[META.subscription] as Id;
      const listen = this.requests.get(id);
      if (listen?.served) {
        const filter = params?.notifications as Record<string, unknown>;
        return listChanges(filter, id).forEach((change) => this.agent.send(encode(change)));
      }
      if (listen) listen.served = true;
    }
    this.agent.send(line);
  }
}
