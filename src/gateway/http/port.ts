import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { JsonFileStore } from '../../state/json-file-store';
import { WORKSPACE_STORES } from '../../state/stores';

// Below the ports that systems hand out to outgoing connections, any of which could take ours meanwhile.
const LOWEST_PORT = 20_000;
const PORTS = 12_000;
const ATTEMPTS = 20;

const storeOf = (paths: WorkspacePaths) =>
  new JsonFileStore(join(paths.state, WORKSPACE_STORES.httpPort), z.int());

export const httpAddressOf = (port: number) => `http://127.0.0.1:${port}/mcp`;

export function rememberedPort(paths: WorkspacePaths): number | undefined {
  return storeOf(paths).get('port');
}

/** Listens on the configured port, else the remembered one, else a free one that it then remembers. */
export async function listenOnStablePort(server: Server, paths: WorkspacePaths, configured?: number) {
  const listen = (port: number) => once(server.listen(port, '127.0.0.1'), 'listening');
  // Moving to another port would leave agents sending their tokens to whatever took this one.
  const fixed = configured ?? rememberedPort(paths);
  if (fixed !== undefined) return void (await listen(fixed));
  for (let attempt = 1; ; attempt++) {
    const port = LOWEST_PORT + randomInt(PORTS);
    try {
      await listen(port);
    } catch (error) {
      if (attempt < ATTEMPTS) continue;
      throw error;
    }
    return storeOf(paths).set('port', port);
  }
}
