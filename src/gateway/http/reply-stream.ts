import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import type { ServerResponse } from 'node:http';

/** A reply that takes longer gets its headers ahead, since some clients wait only briefly for those. */
const QUICK_MS = 250;
/** Node's fetch gives up on a body that is silent for five minutes. */
const KEEP_ALIVE_MS = 60_000;

/** Where the messages that belong to a request go. */
export interface Outlet {
  send(message: JSONRPCMessage): void;
  /** Ends one request, with its reply or, if it was cancelled, with none. */
  finish(reply?: JSONRPCMessage): void;
}

/**
 * One response to an older HTTP client. A quick reply with nothing before it is plain JSON, which costs
 * a client far less to read. Anything else is an event stream. The specification allows either.
 */
export class ReplyStream implements Outlet {
  private keepAlive: NodeJS.Timeout | undefined;

  constructor(
    private readonly response: ServerResponse,
    private requests: number,
  ) {
    if (response.destroyed) return;
    const slow = setTimeout(() => this.begin(), QUICK_MS).unref();
    response.on('close', () => {
      clearTimeout(slow);
      clearInterval(this.keepAlive);
    });
  }

  get isOpen(): boolean {
    return !this.response.writableEnded && !this.response.destroyed;
  }

  /** Makes it an event stream. */
  begin(): void {
    if (this.response.headersSent || !this.isOpen) return;
    const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache, no-transform' };
    this.response.writeHead(200, headers).flushHeaders();
    this.keepAlive = setInterval(() => this.write(': keepalive\n\n'), KEEP_ALIVE_MS).unref();
  }

  send(message: JSONRPCMessage): void {
    this.begin();
    this.write(`event: message\ndata: ${JSON.stringify(message)}\n\n`);
  }

  finish(reply?: JSONRPCMessage): void {
    const { response } = this;
    if (reply && !response.headersSent) {
      response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
      return;
    }
    if (reply) this.send(reply);
    if (--this.requests === 0) this.end();
  }

  end(): void {
    this.begin();
    if (this.isOpen) this.response.end();
  }

  private write(text: string): void {
    if (this.isOpen) this.response.write(text);
  }
}
