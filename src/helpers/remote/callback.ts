import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { unlessAborted, within } from '../../async/waiting';

export const defaultRedirect = (port: number | undefined) => `http://127.0.0.1:${port}/callback`;

/**
 * Waits on loopback for the browser to come back with `state` (RFC 8252, section 7.3). `registered` is the
 * redirect of a client that was registered in advance.
 */
export async function listenForCallback(state: string, wantedPort: number, registered?: string) {
  let onRequest!: RequestListener;
  const returned = new Promise<URLSearchParams>((resolve) => {
    onRequest = (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      const ours = query.get('state') === state;
      response.writeHead(ours ? 200 : 400, {
        'content-type': 'text/plain; charset=utf-8',
        connection: 'close',
      });
      if (ours) response.end('Callkeeper has the answer. You can close this tab.', () => resolve(query));
      else response.end('This is not the sign-in that Callkeeper is waiting for.');
    };
  });
  const [server, ipv6Server] = [createServer(onRequest), createServer(onRequest)];
  const close = () => [server, ipv6Server].forEach((each) => each.close().closeAllConnections());
  const hostname = registered && new URL(registered).hostname;
  await once(server.listen(wantedPort, hostname === '[::1]' ? '::1' : '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  // A browser may take `localhost` for either address, so no other program may hold the second.
  if (hostname === 'localhost') {
    await once(ipv6Server.listen(port, '::1'), 'listening').catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EADDRINUSE') return;
      close();
      throw error;
    });
  }
  const url =
    registered?.replace(/^(http:\/\/(?:\[.*?\]|[^:/?]*))(:\d+)?/i, `$1:${port}`) ?? defaultRedirect(port);
  return {
    port,
    url,
    /** The query of the browser's return. */
    async answer(signal: AbortSignal, withinMs: number) {
      const query = await within(withinMs, unlessAborted(signal, returned)).catch(() => undefined);
      if (query) return query;
      throw new Error(
        'The sign-in was not finished in the browser. Start it again. ' +
          `If the page refused the redirect ${url}, put the registered one in "oauth.redirectUri".`,
      );
    },
    close,
  };
}
