import { processorUse, type Identity } from './process-table';

/**
 * Counts how long a process has been silent. While it works, only the processor time that it gets counts, so a
 * busy machine does not make it look stalled. One that is blocked, or loops for ever, still runs the clock out.
 */
export class SilenceClock {
  private silentMs = 0;
  private usedMs: number | undefined;

  constructor(
    private readonly process: Identity | undefined,
    private readonly useOf = processorUse,
  ) {}

  reset(): void {
    this.silentMs = 0;
    this.usedMs = undefined;
  }

  /** Returns the silence so far. It is counted in ticks, which leaves out the time that we slept ourselves. */
  tick(tickMs: number): number {
    const use = this.process && this.useOf(this.process);
    const gotMs = use && this.usedMs !== undefined ? use.usedMs - this.usedMs : 0;
    this.usedMs = use?.usedMs;
    return (this.silentMs += gotMs > 0 || use?.isRunnable ? Math.min(tickMs, gotMs) : tickMs);
  }
}
