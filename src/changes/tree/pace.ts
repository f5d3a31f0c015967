import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';

/** A call takes several turns of the event loop, and each of them waits for one slice. */
const SLICE_MS = { urgent: 4, background: 3 };
/** Background work waits until the host has been without a call for this long. */
const QUIET_MS = 40;

/** When the host last had something better to do. */
export class Activity {
  quietAt = 0;

  note(): void {
    this.quietAt = performance.now() + QUIET_MS;
  }
}

/**
 * Cuts long synchronous work into slices, so that the host goes on answering. For many small files,
 * synchronous calls cost a fraction of what the thread pool does.
 */
export class Pace {
  private dueAt = 0;

  constructor(
    private readonly activity: Activity,
    private readonly closed: AbortSignal,
    /** Whether a call is waiting for this work. */
    private readonly isUrgent: () => boolean,
  ) {}

  get isDue(): boolean {
    return performance.now() > this.dueAt;
  }

  /** Rejects once the host has closed. */
  async rest(): Promise<void> {
    if (this.isUrgent()) this.activity.note();
    await nextTurn();
    while (!this.isUrgent() && !this.closed.aborted && performance.now() < this.activity.quietAt)
      await delay(5);
    this.closed.throwIfAborted();
    this.dueAt = performance.now() + (this.isUrgent() ? SLICE_MS.urgent : SLICE_MS.background);
  }
}
