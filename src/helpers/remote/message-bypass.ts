import type { FetchLike, JSONRPCMessage } from '@modelcontextprotocol/client';
import { createParser } from 'eventsource-parser';
import { markNumbers, unmarkNumbers } from '../../json/exact-number';
import { asJson, isJson, type Json } from '../../json/values';
import { parseReply } from '../client/parse-reply';

/** What to give the `send` of a transport that has a `MessageBypass`. */
export const withMarks = (message: Json) => markNumbers(message) as JSONRPCMessage;

/**
 * Carries messages past the JSON handling of an SDK transport, which rounds numbers, and drops a whole reply
 * for a null in an optional field. Each incoming message is parsed here, and the SDK gets a numbered stub.
 */
export class MessageBypass {
  private readonly held = new Map<unknown, Json>();
  private lastStub = 0;

  /** The `fetch` to give the transport. */
  around(fetch: FetchLike): FetchLike {
    return async (url, init) => {
      const body = typeof init?.body === 'string' ? unmarkNumbers(init.body) : init?.body;
      const response = await fetch(url, { ...init, body });
      const type = response.headers.get('content-type')?.toLowerCase() ?? '';
      if (!response.ok || !response.body) return response;
      const text = response.body.pipeThrough(new TextDecoderStream());
      const stubs = type.includes('text/event-stream') ? this.eventStubs() : this.bodyStubs();
      return new Response(text.pipeThrough(stubs), response);
    };
  }

  /** The message for which the transport's `onmessage` got this stub. */
  incoming(stub: Json): Json {
    const { held: number } = asJson(stub.result ?? stub.params);
    const message = this.held.get(number) ?? stub;
    this.held.delete(number);
    return message;
  }

  /** What is not JSON-RPC stays as it is, for the SDK to report. */
  private stubbed(text: string): string {
    const parsed = parseReply(text);
    const messages: unknown[] = Array.isArray(parsed) ? parsed : [parsed];
    if (!messages.every((message) => isJson(message) && message.jsonrpc === '2.0')) return text;
    const stubs = (messages as Json[]).map((message) => {
      const held = ++this.lastStub;
      this.held.set(held, message);
      // The SDK resumes a stream that ends before it has carried a reply.
      return 'method' in message
        ? { jsonrpc: '2.0', method: 'stub', params: { held } }
        : { jsonrpc: '2.0', id: held, result: { held } };
    });
    return JSON.stringify(Array.isArray(parsed) ? stubs : stubs[0]);
  }

  private bodyStubs(): TransformStream<string, Uint8Array> {
    let body = '';
    return new TransformStream({
      transform: (text) => void (body += text),
      flush: (stream) => stream.enqueue(Buffer.from(this.stubbed(body))),
    });
  }

  private eventStubs(): TransformStream<string, Uint8Array> {
    let parser: ReturnType<typeof createParser>;
    return new TransformStream({
      start: (stream) => {
        const send = (lines: string[]) => stream.enqueue(Buffer.from(`${lines.join('\n')}\n\n`));
        parser = createParser({
          onRetry: (ms) => send([`retry: ${ms}`]),
          onEvent: ({ id, event = 'message', data }) => {
            const lines = (event === 'message' ? this.stubbed(data) : data).split('\n');
            const fields = [`event: ${event}`, ...lines.map((line) => `data: ${line}`)];
            send(id === undefined ? fields : [`id: ${id}`, ...fields]);
          },
        });
      },
      transform: (text) => parser.feed(text),
    });
  }
}
