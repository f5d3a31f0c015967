import type { Server } from '@modelcontextprotocol/server';
import type { ServerResponse } from 'node:http';
import { markNumbers, unmarkNumbers } from '../../json/exact-number';

/** The SDK writes this server's messages as JSON itself, so their numbers are marked for `respond`. */
export function keepingNumbers<Served extends Server>(server: Served): Served {
  const connect = server.connect.bind(server);
  server.connect = (transport) => {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => send(markNumbers(message), options);
    return connect(transport);
  };
  return server;
}

export function refusal(status: number, code: number, message: string, headers?: Record<string, string>) {
  return Response.json({ jsonrpc: '2.0', id: null, error: { code, message } }, { status, headers });
}

/**
 * Writes the SDK's response. Its own adapter delays the headers of a quiet stream, and notices that
 * the client has gone only at the next event, until when the client cannot open that stream again.
 */
export async function respond(response: ServerResponse, { status, headers, body }: Response): Promise<void> {
  response.writeHead(status, Object.fromEntries(headers));
  const reader = (body as ReadableStream<Uint8Array> | null)?.getReader();
  if (!reader) return void response.end();
  const cancel = () => void reader.cancel().catch(() => undefined);
  if (response.destroyed) return cancel();
  response.on('close', cancel);
  // A quick reply goes out in one packet with its headers.
  const flush = setImmediate(() => response.flushHeaders());
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    clearImmediate(flush);
    // A reply and the end of its stream go out together. A client that left the end unread would seem to have lost both.
    response.cork();
    setImmediate(() => response.writableEnded || response.uncork());
    // The SDK gives a whole message in each chunk.
    response.write(unmarkNumbers(Buffer.from(read.value).toString()));
  }
  clearImmediate(flush);
  response.end();
}
