import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { canBeWorkspace } from '../../state/workspace-paths';
import { findWorkspace } from '../workspace-search';
import { HostKeeper, type OpenHost } from './host-keeper';
import type { ConnectOptions } from './options';
import { Relay } from './relay';

const PARTING_MS = 5000;

/** The stdio endpoint that agents launch. It runs until the agent leaves. */
export async function connect(
  { workspace, helper }: ConnectOptions,
  openPrivateHost: OpenHost,
): Promise<void> {
  const launchedIn = process.cwd();
  const search = () => findWorkspace(workspace, launchedIn);
  const found = await search();
  // Desktop agents launch their servers in / or the home folder, which says nothing about the work.
  const folder = canBeWorkspace(launchedIn) ? launchedIn : (found.paths.folders[0] ?? launchedIn);
  const token = process.env.CALLKEEPER_TOKEN || undefined;
  // A private host's commands and helpers inherit this environment.
  delete process.env.CALLKEEPER_TOKEN;

  const hello = { kind: 'agent', secret: randomUUID(), folder, helper, token } as const;
  const relay = new Relay(process.stdin, process.stdout, hello);
  const keeper = new HostKeeper({ relay, search, openPrivateHost });
  void keeper.run(found);

  await new Promise<unknown>((left) => {
    process.stdin.on('end', () => left(Promise.race([lastReplies(relay), delay(PARTING_MS)])));
    process.stdin.on('error', left);
    process.stdout.on('error', left);
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, left);
  });
  await keeper.close(PARTING_MS);
  process.stdout.write('', () => process.exit(0));
}

/** Lets `echo … | callkeeper connect` print its replies. A call is not waited for: its agent has gone. */
async function lastReplies(relay: Relay): Promise<void> {
  for (;;) {
    const awaited = relay.replay.awaited();
    if (awaited.length === 0 || awaited.some(({ method }) => method === 'tools/call')) return;
    await once(relay, 'replied');
  }
}
