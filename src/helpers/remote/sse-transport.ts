import { SSEClientTransport, SseError, type FetchLike } from '@modelcontextprotocol/client';
import { asFault, clip, lost, notSent, type HelperFault } from '../client/fault';
import { requestIdOf, type HelperTransport, type TransportEvents } from '../client/transport';
import type { Endpoint } from './endpoint';
import { faultOfStatus } from './http-fault';
import { MessageBypass, withMarks } from './message-bypass';

/** The HTTP+SSE transport of 2024-11-05. Its one stream is its session, so losing that ends it. */
export function openSse(endpoint: Endpoint, events: TransportEvents): Promise<HelperTransport> {
  let streamFault: HelperFault | undefined;
  let closed = false;
  let announce: (ready: boolean) => void;
  /** Whether the stream has named the address for messages. */
  const opened = new Promise<boolean>((resolve) => (announce = resolve));

  function end(fault: HelperFault): void {
    if (closed) return;
    closed = true;
    announce(false);
    // Closing from inside its error event would not stop the event source from reconnecting.
    queueMicrotask(() => void transport.close());
    events.onClose(fault);
  }

  const bypass = new MessageBypass();
  const send = bypass.around(endpoint.fetcher(end));
  // The SDK turns these failures into text, and their kind decides what a call may do next.
  const fetchKeepingFaults: FetchLike = async (url, init) => {
    if (init?.method !== 'POST') {
      return send(url, init).catch((error: unknown) => {
        throw (streamFault = asFault(error));
      });
    }
    const response = await send(url, init);
    if (response.status >= 400) throw faultOfStatus(response.status, await response.text(), true);
    return response;
  };

  const transport = new SSEClientTransport(endpoint.url, { fetch: fetchKeepingFaults });
  transport.onmessage = (stub) => events.onMessage(bypass.incoming(stub));
  transport.start().then(
    () => {
      transport.onerror = (error) =>
        error instanceof SseError && end(lost('disconnected', 'The connection dropped.'));
      announce(true);
    },
    (error: Error) => end(streamFault ?? notSent(`It opened no event stream: ${clip(error.message)}`)),
  );

  return Promise.resolve({
    setRevision: (revision) => transport.setProtocolVersion(revision),
    async send(message) {
      if (!(await opened)) return;
      await transport.send(withMarks(message)).catch((error: unknown) => {
        const [id, fault] = [requestIdOf(message), asFault(error)];
        if (id !== undefined) events.onFault(id, fault);
        if (fault.facts.staleConnection) end(lost('disconnected', fault.message));
      });
    },
    close: () => Promise.resolve(end(lost('disconnected', 'It was disconnected.'))),
  });
}
