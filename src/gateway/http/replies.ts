import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { asJson } from '../../json/values';
import type { ReplyRoute } from '../agent-connection';

/** For each connection whose last reply is not known to have been read, what to call once that is known. */
const unconfirmed = new WeakMap<Socket, (hasArrived: boolean) => void>();

/** The open responses of one client, by the ids of the requests that they will answer. */
export class HttpReplies {
  private readonly responses = new Map<unknown, ServerResponse>();

  add(body: unknown, response: ServerResponse): void {
    // A client uses a connection again only when it has read the reply before.
    unconfirmed.get(response.req.socket)?.(true);
    if (response.destroyed) return;
    for (const { id, method } of (Array.isArray(body) ? body : [body]).map(asJson)) {
      if (method !== 'tools/call') continue;
      this.responses.set(id, response);
      response.on('close', () => this.responses.get(id) === response && this.responses.delete(id));
    }
  }

  routeOf(id: unknown): ReplyRoute {
    const response = this.responses.get(id);
    return {
      confirm: () => (response && !response.destroyed ? arrivalOf(response) : Promise.resolve(false)),
      onDrop(listener) {
        if (response) response.on('close', () => response.writableEnded || listener());
        else queueMicrotask(listener);
      },
    };
  }
}

/**
 * HTTP has no receipt, but TCP resets a connection that is closed with data unread (RFC 2525, section 2.17).
 * Windows also resets those of a program that exits, so there a reset says nothing.
 */
function arrivalOf(response: ServerResponse): Promise<boolean> {
  const { socket } = response.req;
  return new Promise((resolve) => {
    const onClose = () => settle(!socket.errored || process.platform === 'win32');
    const settle = (hasArrived: boolean) => {
      unconfirmed.delete(socket.off('close', onClose));
      resolve(hasArrived);
    };
    response.on('close', () => {
      if (!response.writableFinished) resolve(false);
      else if (socket.destroyed) onClose();
      else unconfirmed.set(socket.on('close', onClose), settle);
    });
  });
}
