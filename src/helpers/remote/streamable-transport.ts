import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { LIST_KINDS } from '../catalog/catalog';
import { protocolError, lost, needsSignIn, type HelperFault } from '../client/fault';
import type { Json } from '../../json/values';
import { within } from '../../async/waiting';
import { requestIdOf, type RequestId, type HelperTransport, type TransportEvents } from '../client/transport';
import type { Endpoint } from './endpoint';
import { faultOfSend } from './http-fault';
import { MessageBypass, withMarks } from './message-bypass';

const GOODBYE_MS = 2000;
const LATE_REPLY_MS = 600_000;

interface OpenStream {
  readonly transport: StreamableHTTPClientTransport;
  /** Nobody waits for its reply: it was cancelled, or is a subscription. */
  unawaited: boolean;
}

/**
 * Streamable HTTP. Each request has an SDK transport of its own, which tells us whose stream a
 * helper's question came on, and lets one request fail or be closed without the others.
 */
export class StreamableTransport implements HelperTransport {
  private readonly requests = new Map<RequestId, OpenStream>();
  /** Sends notifications and replies, and holds an older helper's GET stream. */
  private shared: StreamableHTTPClientTransport | undefined;
  private sessionId: string | undefined;
  private revision: string | undefined;
  /** Set once the connection is known to be gone. It closes when the open requests have ended. */
  private lostWith: HelperFault | undefined;
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly events: TransportEvents,
  ) {}

  setRevision(revision: string): void {
    this.revision = revision;
  }

  async send(message: Json, headers?: Record<string, string>): Promise<void> {
    const id = requestIdOf(message);
    if (id !== undefined) return this.request(id, message, headers);
    this.shared ??= this.openShared();
    await this.shared.send(withMarks(message)).catch(() => undefined);
  }

  abandon(id: RequestId): boolean {
    const isModern = this.revision === undefined;
    if (isModern) this.finish(id);
    else setTimeout(() => this.finish(id), LATE_REPLY_MS).unref();
    const request = this.requests.get(id);
    if (request) request.unawaited = true;
    return isModern;
  }

  async close(): Promise<void> {
    if (!this.closed)
      await within(GOODBYE_MS, this.shared?.terminateSession() ?? Promise.resolve()).catch(() => undefined);
    this.end(lost('disconnected', 'It was disconnected.'));
  }

  private transport(
    onTooLarge: (fault: HelperFault) => void,
    onResponse: (response: Response, method: string | undefined) => void,
    onMessage: (message: Json) => void,
  ): StreamableHTTPClientTransport {
    const { sessionId, revision: protocolVersion, endpoint } = this;
    const bypass = new MessageBypass();
    const send = bypass.around(endpoint.fetcher(onTooLarge));
    const transport = new StreamableHTTPClientTransport(endpoint.url, {
      async fetch(url, init) {
        const response = await send(url, init);
        onResponse(response, init?.method);
        return response;
      },
      sessionId,
      protocolVersion,
    });
    transport.onmessage = (stub) => onMessage(bypass.incoming(stub));
    void transport.start();
    return transport;
  }

  private openShared(): StreamableHTTPClientTransport {
    let streams = 0;
    const transport = this.transport(
      () => undefined,
      ({ ok }, method) => {
        if (!ok || method !== 'GET' || ++streams === 1) return;
        // A notice that came while the stream was down is lost, so each list may have changed.
        for (const kind of LIST_KINDS)
          this.events.onMessage({ method: `notifications/${kind}/list_changed` });
      },
      (message) => this.events.onMessage(message),
    );
    transport.onerror = ({ message }) => {
      // The SDK reopens a GET stream that drops, and has no other way to say that it gave up.
      if (message.startsWith('Maximum reconnection attempts'))
        this.drop(lost('disconnected', 'The connection dropped.'));
    };
    return transport;
  }

  private async request(id: RequestId, message: Json, headers?: Record<string, string>): Promise<void> {
    const fail = (fault: HelperFault) => {
      this.events.onFault(id, fault);
      this.finish(id);
    };
    const receive = (received: Json) => {
      if (message.method === 'initialize') this.sessionId = transport.sessionId;
      this.events.onMessage(received, id);
      if (!('method' in received)) this.finish(id);
    };
    const checkStatus = ({ status }: Response) => {
      // The SDK would wait for ever after a 202, which is no answer to a request.
      if (status === 202) fail(protocolError('invalid_reply', 'It accepted the request and sent no reply.'));
    };
    const transport = this.transport(fail, checkStatus, receive);
    this.requests.set(id, { transport, unawaited: message.method === 'subscriptions/listen' });
    let unanswered = lost('disconnected', 'The connection dropped before its reply.');
    transport.onerror = ({ name }) => {
      if (name === 'SyntaxError' || name === 'ZodError')
        unanswered = protocolError('invalid_reply', 'Its reply is not JSON-RPC.');
    };
    try {
      await transport.send(withMarks(message), {
        headers,
        onRequestStreamEnd: () => fail(unanswered),
      });
    } catch (error) {
      const fault = faultOfSend(error, this.sessionId !== undefined);
      if (fault.reply.kind === 'not_sent' && !needsSignIn(fault)) this.lostWith ??= fault;
      fail(fault);
      // Nothing more will be heard on a session that the helper has forgotten.
      if (fault.facts.staleConnection)
        setTimeout(() => this.end(lost('disconnected', fault.message)), GOODBYE_MS).unref();
    }
  }

  private finish(id: RequestId): void {
    void this.requests.get(id)?.transport.close();
    this.requests.delete(id);
    if (this.lostWith) this.drop(this.lostWith);
  }

  private drop(fault: HelperFault): void {
    this.lostWith ??= fault;
    if ([...this.requests.values()].every(({ unawaited }) => unawaited))
      this.end(lost('disconnected', fault.message));
  }

  private end(fault: HelperFault): void {
    if (this.closed) return;
    this.closed = true;
    for (const { transport } of this.requests.values()) void transport.close();
    this.requests.clear();
    void this.shared?.close();
    this.events.onClose(fault);
  }
}
