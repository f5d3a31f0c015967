import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Places } from '../config/places';
import { Shelf } from '../config/shelf';

// Below the ports that systems hand out to outgoing connections, any of which could take ours meanwhile.
const LOWEST_PORT = 20_000;
const PORTS = 12_000;
const ATTEMPTS = 20;

const shelfOf = (places: Places) => new Shelf(join(places.state, 'http'), z.int());

export const httpAddressOf = (port: number) => `http://127.0.0.1:${port}/mcp`;

export function rememberedPort(places: Places): number | undefined {
  return shelfOf(places).get('port');
}

/** Listens on the configured port, else the remembered one, else a free one that it then remembers. */
export async function listenOnStablePort(server: Server, places: Places, configured?: number): Promise<void> {
  const listen = (port: number) => once(server.listen(port, '127.0.0.1'), 'listening');
  // Moving to another port would leave agents sending their tokens to whatever took this one.
  const fixed = configured ?? rememberedPort(places);
  if (fixed !== undefined) return void (await listen(fixed));
  for (let attempt = 1; ; attempt++) {
    const port = LOWEST_PORT + randomInt(PORTS);
    try {
      await listen(port);
    } catch (error) {
      if (attempt < ATTEMPTS) continue;
      throw error;
    }
    return shelfOf(places).set('port', port);
  }
}
