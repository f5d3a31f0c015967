import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { dial } from '../../state/sockets';
import { LaunchError } from '../launch';
import { bootId, isSameProcess, processTable } from '../process-table';
import type { JobEnding, LeftProcess, StoredCommand } from './command-store';
import { Link, type FromWarden, type LeftReport, type ToWarden } from './link';

/** A shell command that a warden holds for this host. */
export interface HeldJob extends Pick<StoredCommand, 'command' | 'folder' | 'startedAt'> {
  readonly callId: string;
  /** Undefined if nobody saw how it ended. Rejects with a `LaunchError` if it never started. */
  readonly ended: Promise<JobEnding | undefined>;
  stop(): void;
}

export type Streams = [input: Socket, output: Socket];

interface Listeners {
  /** `commands` or `retained` has changed. */
  load(): void;
  left(report: LeftReport): void;
  notHeld(callId: string): void;
}

const REDIAL_MS = 50;

/** A warden listens only once it has seen its host go, so this tries for as long as it lives. */
export async function dialWarden(stored: StoredCommand, signal: AbortSignal): Promise<Streams | undefined> {
  const { warden, wardenProcess, boot } = stored;
  while (boot === bootId() && !signal.aborted) {
    const socket = await dial(warden).catch(() => undefined);
    if (socket) return [socket, socket];
    const table = await processTable().catch(() => []);
    if (!table.some((row) => wardenProcess && isSameProcess(row, wardenProcess))) break;
    await sleep(REDIAL_MS);
  }
  return undefined;
}

/** The host's end of the link to one warden. What is sent before the link is up waits for it. */
export class WardenConnection {
  readonly closed: Promise<void>;
  /** Whether the warden ever answered. */
  ready = false;
  /** The stderr that it last said it holds. */
  retained = 0;
  private readonly link: Promise<Link<FromWarden, ToWarden> | undefined>;
  private input: Socket | undefined;
  private state: 'open' | 'closing' | 'closed' = 'open';
  private readonly endings = new Map<string, (ending: JobEnding | LaunchError | undefined) => void>();
  private readonly stops = new Map<string, ((stopped: LeftProcess[]) => void)[]>();

  constructor(
    streams: Promise<Streams | undefined>,
    private readonly on: Listeners,
  ) {
    this.link = streams.then((both) => {
      if (!both) return undefined;
      both[1].unref();
      [this.input] = both;
      this.updateRef();
      return new Link<FromWarden, ToWarden>(...both, (message) => this.receive(message));
    });
    this.closed = this.link.then(async (link) => {
      await link?.closed;
      this.state = 'closed';
      for (const callId of this.endings.keys()) this.settle(callId, undefined);
      for (const resolve of [...this.stops.values()].flat()) resolve([]);
    });
  }

  get commands(): number {
    return this.endings.size;
  }

  send(message: ToWarden): void {
    void this.link.then((link) => link?.send(message));
  }

  /** The job's ending, or undefined if the warden goes, or no longer has the job. */
  ending(callId: string): Promise<JobEnding | undefined> {
    return new Promise((resolve, reject) => {
      if (this.state === 'closed') return resolve(undefined);
      this.endings.set(callId, (ending) => (ending instanceof Error ? reject(ending) : resolve(ending)));
      this.updateRef();
      this.on.load();
    });
  }

  /** Stops what a command left running, and resolves with what was stopped. */
  stop(callId: string): Promise<LeftProcess[]> {
    return new Promise((resolve) => {
      if (this.state === 'closed') return resolve([]);
      this.stops.set(callId, [...(this.stops.get(callId) ?? []), resolve]);
      this.updateRef();
      this.send({ type: 'stop', callId });
    });
  }

  /** Says goodbye, and waits for the warden's clean-up. The endings still awaited go to the next host. */
  close(): Promise<void> {
    this.state = 'closing';
    this.endings.clear();
    this.updateRef();
    void this.link.then((link) => link?.end());
    return this.closed;
  }

  private receive(message: FromWarden): void {
    switch (message.type) {
      case 'ready':
        this.ready = true;
        return;
      case 'left':
        return this.on.left(message);
      case 'ended':
        return this.settle(message.callId, message.ending);
      case 'not_held':
        this.on.notHeld(message.callId);
        return this.settle(message.callId, undefined);
      case 'not_started':
        return this.settle(message.callId, new LaunchError(message.message));
      case 'stopped':
        for (const resolve of this.stops.get(message.callId) ?? []) resolve(message.processes);
        this.stops.delete(message.callId);
        return this.updateRef();
      case 'cleaned':
        return void this.input?.destroy();
      case 'retained':
        this.retained = message.bytes;
        return this.on.load();
    }
  }

  private settle(callId: string, ending: JobEnding | LaunchError | undefined): void {
    this.endings.get(callId)?.(ending);
    this.endings.delete(callId);
    this.updateRef();
    this.on.load();
  }

  /** A warden keeps this process alive only while something is awaited from it. */
  private updateRef(): void {
    if (this.state === 'closing' || this.endings.size + this.stops.size > 0) this.input?.ref();
    else this.input?.unref();
  }
}
