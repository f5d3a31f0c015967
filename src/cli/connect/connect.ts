import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { canBeWorkspace } from '../../state/workspace-paths';
import { findWorkspace } from '../workspace-search';
import { HostLink } from './host-link';
import type { ConnectOptions } from './options';
import { Relay } from './relay';

/** How long replies are still waited for, once the agent's input has ended. */
const LAST_REPLIES_MS = 10_000;
/** An agent or a host that has stopped reading must not keep this process from ending. */
const FLUSH_MS = 2000;

/** The stdio endpoint that agents launch. It runs until the agent leaves. */
export async function connect({ workspace, helper }: ConnectOptions): Promise<void> {
  const launchedIn = process.cwd();
  const search = () => findWorkspace(workspace, launchedIn);
  const found = await search();
  // Desktop agents launch their servers in / or the home folder, which says nothing about the work.
  const folder = canBeWorkspace(launchedIn) ? launchedIn : (found.paths.folders[0] ?? launchedIn);
  const token = process.env.CALLKEEPER_TOKEN || undefined;

  const hello = { kind: 'agent', secret: randomUUID(), folder, helper, token } as const;
  const relay = new Relay(process.stdin, process.stdout, hello);
  const link = new HostLink(relay, search);
  void link.run(found);

  await new Promise<unknown>((left) => {
    process.stdin.on('end', () => left(Promise.race([lastReplies(relay), delay(LAST_REPLIES_MS)])));
    process.stdin.on('error', left);
    process.stdout.on('error', left);
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, left);
  });
  // The agent's side first, so that the host still hears which replies were delivered.
  await Promise.race([new Promise((flushed) => process.stdout.write('', flushed)), delay(FLUSH_MS)]);
  await Promise.race([link.close(), delay(FLUSH_MS)]);
  process.exit(0);
}

/** Lets `echo … | callkeeper connect` print its replies. A call is not waited for: its agent has gone. */
async function lastReplies(relay: Relay): Promise<void> {
  for (;;) {
    const awaited = relay.replay.awaited();
    if (awaited.length === 0 || awaited.some(({ method }) => method === 'tools/call')) return;
    await once(relay, 'replied');
  }
}
