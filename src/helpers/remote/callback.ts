import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { unlessAborted, within } from '../../async/waiting';

/** Waits on loopback for the browser to come back with `state` (RFC 8252, section 7.3). */
export async function listenForCallback(state: string, wantedPort: number) {
  const server = createServer();
  const returned = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      const ours = query.get('state') === state;
      response.writeHead(ours ? 200 : 400, {
        'content-type': 'text/plain; charset=utf-8',
        connection: 'close',
      });
      if (ours) response.end('Callkeeper has the answer. You can close this tab.', () => resolve(query));
      else response.end('This is not the sign-in that Callkeeper is waiting for.');
    });
  });
  await once(server.listen(wantedPort, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `http://127.0.0.1:${port}/callback`,
    /** The query of the browser's return. */
    async answer(signal: AbortSignal, withinMs: number) {
      const query = await within(withinMs, unlessAborted(signal, returned)).catch(() => undefined);
      if (!query) throw new Error('The sign-in was not finished in the browser. Start it again.');
      return query;
    },
    close: () => server.close().closeAllConnections(),
  };
}
