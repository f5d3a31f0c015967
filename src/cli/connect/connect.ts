import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { orNothing } from '../../errors/caught';
import { realPath } from '../../fs/real-path';
import { isInside } from '../../fs/paths';
import { within } from '../../async/waiting';
import { findWorkspace } from '../workspace-search';
import { keepLinked } from './host-link';
import { Relay } from './relay';

/** How long replies are still waited for, once the agent's input has ended. */
const LAST_REPLIES_MS = 10_000;
/** An agent or a host that has stopped reading must not keep this process from ending. */
const FLUSH_MS = 2000;

/** The stdio endpoint that agents launch. It runs until the agent leaves. */
export async function connect({ workspace, helper }: { workspace?: string; helper?: string }): Promise<void> {
  const launchedIn = process.cwd();
  const search = () => findWorkspace(workspace, launchedIn);
  const found = await search();
  const folder = startingFolder(launchedIn, found.paths.folders);
  const token = process.env.CALLKEEPER_TOKEN || undefined;

  const agent = {
    folder,
    helper,
    token,
    parent: process.ppid,
    environment: process.env as Record<string, string>,
  };
  const hello = { kind: 'agent', secret: randomUUID(), isNew: true, ...agent } as const;
  const relay = new Relay(process.stdin, process.stdout, hello);
  void keepLinked(relay, found, search);

  await new Promise<unknown>((left) => {
    process.stdin.on('end', () => left(within(LAST_REPLIES_MS, lastReplies(relay))));
    process.stdin.on('error', left);
    process.stdout.on('error', left);
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, left);
  });
  // The agent's side first, so that the host still hears which replies were delivered.
  await within(FLUSH_MS, new Promise((flushed) => process.stdout.write('', flushed)));
  await within(FLUSH_MS, relay.leave());
  process.exit(0);
}

/** Desktop agents launch their servers in /, the home folder or their own, which says nothing about the work. */
function startingFolder(launchedIn: string, folders: readonly string[]): string {
  const here = orNothing(() => realPath(launchedIn)) ?? launchedIn;
  return folders.some((folder) => isInside(folder, here)) ? here : (folders[0] ?? here);
}

/** Lets `echo … | callkeeper connect` print its replies. A call is not waited for: its agent has gone. */
async function lastReplies(relay: Relay): Promise<void> {
  for (;;) {
    const awaited = relay.replay.awaited();
    if (awaited.length === 0 || awaited.some(({ method }) => method === 'tools/call')) return;
    await once(relay, 'replied');
  }
}
