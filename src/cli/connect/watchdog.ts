import { describeSilence } from '../../gateway/socket/host-cards';
import { isSuspended, type Identity } from '../../processes/process-table';

const TICK_MS = 250;
/** A host that is only busy, as with a very large message, may be silent for some seconds. */
const SHORTEST_SILENCE_MS = 10_000;
const LONGEST_SILENCE_MS = 20_000;
const PING_AFTER_MS = 3000;

interface WatchdogOptions {
  readonly host: Identity | undefined;
  /** Whether the agent waits for a reply, and is reading. */
  readonly isWaiting: () => boolean;
  readonly foregroundSeconds: () => number | undefined;
  readonly ping: () => void;
  readonly onStall: (reason: string) => void;
}

/** Notices a host that has stopped answering. It runs only while the agent waits. */
export class Watchdog {
  private timer: NodeJS.Timeout | undefined;
  /** Counted in ticks, so that the time in which this process was asleep itself is left out. */
  private silentMs = 0;

  constructor(private readonly options: WatchdogOptions) {}

  start(): void {
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
  }

  heard(): void {
    this.silentMs = 0;
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.silentMs = 0;
  }

  private tick(): void {
    const { host, isWaiting, foregroundSeconds, ping, onStall } = this.options;
    if (!isWaiting()) return this.stop();
    this.silentMs += TICK_MS;
    if (this.silentMs === PING_AFTER_MS) ping();
    const foregroundMs = (foregroundSeconds() ?? Infinity) * 1000 - 4 * TICK_MS;
    const limit = Math.max(SHORTEST_SILENCE_MS, Math.min(LONGEST_SILENCE_MS, foregroundMs));
    const isStopped = this.silentMs > TICK_MS && host && isSuspended(host);
    if (isStopped || this.silentMs >= limit) onStall(describeSilence(host));
  }
}
