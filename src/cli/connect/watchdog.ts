import { describeSilence } from '../../gateway/socket/host-cards';
import { isSuspended, type Identity } from '../../processes/process-table';
import { SilenceClock } from '../../processes/silence-clock';

const TICK_MS = 250;
/** A host that is only busy, as with a very large message, may be silent for some seconds. */
const SHORTEST_SILENCE_MS = 10_000;
const LONGEST_SILENCE_MS = 20_000;
const PING_AFTER_MS = 3000;
/** A host gets a second more for this much of a request: a few times what it takes to work through it. */
const BYTES_PER_SECOND = 2_000_000;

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
  private readonly silence: SilenceClock;
  private ticks = 0;
  private allowanceMs = 0;

  constructor(private readonly options: WatchdogOptions) {
    this.silence = new SilenceClock(options.host);
  }

  /** Call this for each message that the host is sent. */
  sent(bytes: number): void {
    this.allowanceMs = Math.max(this.allowanceMs, (bytes / BYTES_PER_SECOND) * 1000);
  }

  start(): void {
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
  }

  heard(): void {
    this.ticks = 0;
    this.silence.reset();
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.allowanceMs = 0;
    this.heard();
  }

  private tick(): void {
    const { host, isWaiting, foregroundSeconds, ping, onStall } = this.options;
    if (!isWaiting()) return this.stop();
    if (++this.ticks * TICK_MS === PING_AFTER_MS) ping();
    const silentMs = this.silence.tick(TICK_MS) - this.allowanceMs;
    const foregroundMs = (foregroundSeconds() ?? Infinity) * 1000 - 4 * TICK_MS;
    const limit = Math.max(SHORTEST_SILENCE_MS, Math.min(LONGEST_SILENCE_MS, foregroundMs));
    const isStopped = this.ticks > 1 && host && isSuspended(host);
    if (isStopped || silentMs >= limit) onStall(describeSilence(host));
  }
}
