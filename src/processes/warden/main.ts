import { existsSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSocketFolder } from '../../state/sockets';
import { closeEmptyJobs } from '../windows/job-objects';
import type { Orders, Settings } from './link';
import { Warden } from './warden';

const LINGER_MS = 1000;

const { orders, settings } = JSON.parse(process.argv[2] ?? '') as { orders: Orders; settings: Settings };
let server: Server | undefined;

/** Opens the socket for the next host, or opens it again if it has been deleted. */
function listen(): void {
  if (server?.listening && (process.platform === 'win32' || existsSync(orders.address))) return;
  server?.close();
  try {
    createSocketFolder(orders.home);
    // Half open, so that a host which has said goodbye can wait for the clean-up.
    server = createServer({ allowHalfOpen: true }, (socket) => warden.serve(socket, socket));
    server.on('error', () => undefined).listen(orders.address);
  } catch {
    // The warden asks again for as long as it waits for a host.
  }
}

const warden = new Warden(orders, settings, listen);
warden.serve(process.stdin, process.stdout);
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void warden.stopEverything());
void warden.done.finally(async () => {
  server?.close();
  // On Windows, a browser that a command opened for the user would end with this process.
  while (closeEmptyJobs() > 0) await sleep(LINGER_MS);
  process.exit();
});
