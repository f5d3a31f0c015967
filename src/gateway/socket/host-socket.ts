import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import writeFileAtomic from 'write-file-atomic';
import { cachedRead } from '../../state/cached-read';
import { FileWatch } from '../../state/file-watch';
import { identify } from '../../processes/process-table';
import { addressOf, createSocketFolder, NAME_BYTES } from '../../state/sockets';
import { workspacePaths, type WorkspacePaths } from '../../state/workspace-paths';
import { cardFile, runningHost, WIRE_VERSION, type HostCard, type HostKind } from './host-cards';
import { Succession } from './succession';

const LONGEST_BACK_OFF_MS = 50;

export class AlreadyListening extends Error {
  constructor(paths: WorkspacePaths) {
    const workspace = paths.folders[0] ?? 'agents that have no folder';
    super(`Another Callkeeper host already listens for ${workspace}. Use that one, or stop it first.`);
  }
}

/** A listening socket, and the cards that point to it. */
interface Listener {
  readonly server: Server;
  readonly folder: string;
  readonly name: string;
  readonly cards: Set<string>;
  readonly closing: AbortController;
  watch?: FileWatch;
  isShown?: () => boolean;
}

/** The owner-only socket of a workspace. Whoever has it is the workspace's one host. */
export class HostSocket {
  /** Called when its files have been deleted, so that agents can no longer find it. */
  onMissing = (): void => undefined;
  private listener: Listener | undefined;
  private accept: ((socket: Socket) => void) | undefined;
  /** Connections that came while the host was recovering or closing. */
  private readonly waiting = new Set<Socket>();

  private constructor(
    private readonly paths: WorkspacePaths,
    readonly kind: HostKind,
  ) {}

  /** Undefined if another host has the workspace. */
  static async claim(paths: WorkspacePaths, kind: HostKind): Promise<HostSocket | undefined> {
    const socket = new HostSocket(paths, kind);
    return (await socket.listen()) ? socket : undefined;
  }

  get isMissing(): boolean {
    return !this.listener?.isShown?.();
  }

  /** Hands over each connection, first those that have waited. With no function, they wait again. */
  serve(accept: ((socket: Socket) => void) | undefined): void {
    this.accept = accept;
    if (!accept) return;
    for (const socket of this.waiting) accept(socket);
    this.waiting.clear();
  }

  /** Listens under a new name. False if another host has the workspace. Accepted connections stay open. */
  async listen(): Promise<boolean> {
    this.release();
    const { paths } = this;
    const folder = createSocketFolder(paths.home);
    const name = randomBytes(NAME_BYTES).toString('hex');
    const server = createServer((socket) => this.receive(socket));
    const listener: Listener = { server, folder, name, cards: new Set(), closing: new AbortController() };
    this.listener = listener;
    try {
      await once(server.listen(addressOf(folder, name)), 'listening');
      if (process.platform !== 'win32') chmodSync(addressOf(folder, name), 0o600);
      if (await this.showCard(listener, paths.id)) {
        const card = cardFile(folder, paths.id, name);
        listener.isShown = cachedRead(card, () => existsSync(card), true);
        listener.watch = new FileWatch([card], () => this.isMissing && this.onMissing());
        for (const further of new Set(paths.folders.slice(1))) await this.serveFolder(listener, further);
        return true;
      }
    } catch (error) {
      this.release();
      throw error;
    }
    this.release();
    return false;
  }

  release(): void {
    const { listener } = this;
    if (!listener) return;
    this.listener = undefined;
    listener.closing.abort();
    listener.watch?.close();
    for (const card of listener.cards) rmSync(card, { force: true });
    listener.server.close();
    for (const socket of this.waiting) socket.destroy();
  }

  private receive(socket: Socket): void {
    if (this.accept) return this.accept(socket);
    this.waiting.add(socket.on('error', () => undefined));
    socket.once('close', () => this.waiting.delete(socket));
  }

  /**
   * Shows its card, then looks for a rival. Of two hosts that race, at least one sees the other, so
   * both never stay. No lock is taken, so a crash leaves none behind.
   */
  private async showCard({ folder, name, cards, closing }: Listener, id: string): Promise<boolean> {
    const { kind } = this;
    const { home, folders } = this.paths;
    const file = cardFile(folder, id, name);
    while (!(await runningHost(home, id, name)) && !closing.signal.aborted) {
      writeCard(file, { version: WIRE_VERSION, folders, kind, process: identify(process.pid) });
      cards.add(file);
      if (!(await runningHost(home, id, name))) return !closing.signal.aborted;
      rmSync(file, { force: true });
      await delay(Math.random() * LONGEST_BACK_OFF_MS);
    }
    return false;
  }

  /** A further folder of a multi-root workspace that has a host of its own stays with it until that one goes. */
  private async serveFolder(listener: Listener, folder: string): Promise<void> {
    if (!existsSync(folder)) return;
    const { id } = workspacePaths([folder], this.paths.home);
    if (await this.showCard(listener, id)) return;
    const succession = new Succession(this.paths, this.kind, listener.closing.signal, id);
    succession.win(() => this.showCard(listener, id)).catch(() => undefined);
  }
}

/** A full disk still takes an empty file, so that agents find the host and hear why it refuses their calls. */
function writeCard(file: string, card: HostCard): void {
  try {
    writeFileAtomic.sync(file, JSON.stringify(card), { mode: 0o600, fsync: false });
  } catch {
    writeFileSync(file, '', { mode: 0o600 });
  }
}
