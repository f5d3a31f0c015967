import type { Socket } from 'node:net';
import { LaunchError } from '../launch';
import type { JobEnding } from './command-store';
import { Link, type FromWarden, type ToWarden } from './link';

/** A shell command that a warden holds for this host. */
export interface HeldJob {
  readonly callId: string;
  readonly command: string;
  readonly folder: string;
  readonly startedAt: number;
  /** Undefined if nobody saw how it ended. Rejects with a `LaunchError` if it never started. */
  readonly ended: Promise<JobEnding | undefined>;
  stop(): void;
}

interface Waiter {
  resolve: (ending: JobEnding | undefined) => void;
  reject: (error: Error) => void;
}

/** The host's end of the link to one warden. */
export class WardenConnection {
  readonly closed: Promise<void>;
  /** Whether the warden ever answered. */
  ready = false;
  /** The stderr that it last said it holds. */
  retained = 0;
  private readonly link: Link<FromWarden, ToWarden>;
  private readonly waiters = new Map<string, Waiter>();

  constructor(
    private readonly input: Socket,
    output: Socket,
    /** Called when `commands` or `retained` has changed. */
    private readonly onLoad: () => void,
  ) {
    this.link = new Link(input, output, (message) => this.receive(message));
    // A warden keeps this process alive only while something is awaited from it.
    input.unref();
    output.unref();
    this.closed = this.link.closed.then(() => {
      for (const callId of this.waiters.keys()) this.settle(callId)?.resolve(undefined);
    });
  }

  get commands(): number {
    return this.waiters.size;
  }

  send(message: ToWarden): void {
    this.link.send(message);
  }

  /** The job's ending, or undefined if the warden goes, or no longer has the job. */
  ending(callId: string): Promise<JobEnding | undefined> {
    this.input.ref();
    return new Promise((resolve, reject) => {
      this.waiters.set(callId, { resolve, reject });
      this.onLoad();
    });
  }

  /** Says goodbye, and waits for the warden's clean-up. The endings still awaited go to the next host. */
  close(): Promise<void> {
    this.waiters.clear();
    this.input.ref();
    this.link.end();
    return this.closed;
  }

  private receive(message: FromWarden): void {
    switch (message.type) {
      case 'ready':
        this.ready = true;
        return;
      case 'ended':
        return this.settle(message.callId)?.resolve(message.ending);
      case 'not_held':
        return this.settle(message.callId)?.resolve(undefined);
      case 'not_started':
        return this.settle(message.callId)?.reject(new LaunchError(message.message));
      case 'cleaned':
        return void this.input.destroy();
      case 'retained':
        this.retained = message.bytes;
        return this.onLoad();
    }
  }

  private settle(callId: string): Waiter | undefined {
    const waiter = this.waiters.get(callId);
    if (this.waiters.delete(callId) && this.commands === 0) this.input.unref();
    this.onLoad();
    return waiter;
  }
}
