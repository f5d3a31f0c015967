import { setTimeout as sleep } from 'node:timers/promises';
import { LIST_KINDS, type ListKind } from '../catalog/catalog';
import type { Connection } from './connection';
import { asFault, rpcFault } from './fault';
import type { Json } from '../../json/values';
import { within } from '../../async/waiting';
import { RPC } from '../../mcp/error-codes';

const ACKNOWLEDGE_MS = 5000;
const RELISTEN_MS = { first: 250, most: 30_000 };

interface Watch {
  holders: number;
  ready: Promise<void>;
  readonly stop: AbortController;
}

/** The resources that agents watch on one helper. They are subscribed to again on each new connection. */
export class Subscriptions {
  private readonly watches = new Map<string, Watch>();
  private connection: Connection | undefined;

  get size(): number {
    return this.watches.size;
  }

  attach(connection: Connection): void {
    this.connection = connection;
    for (const [uri, { stop }] of this.watches) watch(connection, uri, stop.signal).catch(() => undefined);
  }

  /** Returns a function that unsubscribes. */
  async add(connection: Connection, uri: string): Promise<() => void> {
    const stop = new AbortController();
    const held = this.watches.get(uri) ?? { holders: 0, stop, ready: watch(connection, uri, stop.signal) };
    this.watches.set(uri, held);
    held.holders++;
    let released = false;
    const release = () => {
      if (released) return;
      released = true;
      if (--held.holders === 0) this.remove(uri, held);
    };
    await held.ready.catch((error: unknown) => {
      release();
      throw error;
    });
    return release;
  }

  private remove(uri: string, { stop }: Watch): void {
    this.watches.delete(uri);
    stop.abort();
    if (this.connection?.handshake.era !== 'legacy' || !this.connection.offers('resources', 'subscribe'))
      return;
    this.connection.request('resources/unsubscribe', { uri }).catch(() => undefined);
  }
}

async function watch(connection: Connection, uri: string, signal: AbortSignal): Promise<void> {
  if (!connection.offers('resources', 'subscribe')) {
    throw rpcFault({ code: RPC.methodNotFound, message: 'This helper offers no resource subscriptions.' });
  }
  if (connection.handshake.era === 'modern')
    await keepListening(connection, { resourceSubscriptions: [uri] }, signal);
  else await within(ACKNOWLEDGE_MS, connection.request('resources/subscribe', { uri }));
}

/** A modern helper tells of list changes only on request. `onGap` says that some may have been missed. */
export async function watchLists(connection: Connection, onGap: (kind: ListKind) => void): Promise<void> {
  const kinds = LIST_KINDS.filter((kind) => connection.offers(kind, 'listChanged'));
  if (connection.handshake.era === 'legacy' || kinds.length === 0) return;
  const filter = Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true]));
  await keepListening(connection, filter, new AbortController().signal, () =>
    kinds.forEach((kind) => onGap(kind)),
  );
}

/** Resolves once the helper has acknowledged, and opens the stream again whenever it drops. */
async function keepListening(connection: Connection, filter: Json, signal: AbortSignal, onGap?: () => void) {
  async function listen(onFirst: () => void): Promise<void> {
    let onAcknowledged = onFirst;
    for (let delay = RELISTEN_MS.first; !signal.aborted && !connection.rpc.closedBy; delay *= 2) {
      const openedAt = Date.now();
      const fault = await connection.listen(filter, signal, onAcknowledged).then(() => undefined, asFault);
      if (fault && fault.reply.kind !== 'lost') break;
      if (Date.now() - openedAt > RELISTEN_MS.most) delay = RELISTEN_MS.first;
      await sleep(Math.min(delay, RELISTEN_MS.most), undefined, { ref: false });
      onAcknowledged = () => onGap?.();
    }
    onFirst();
  }
  await within(ACKNOWLEDGE_MS, new Promise<void>((resolve) => void listen(resolve)));
}
