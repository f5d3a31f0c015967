const SHORTEST_PAUSE_MS = 150;
const LONGEST_PAUSE_MS = 3000;
/** A pause this many times as long as the work keeps the work to a sixth of the thread's time. */
const PAUSE_FACTOR = 5;

/**
 * Runs `work` on request, one run at a time, with a pause after each. Requests during a run or a pause merge
 * into one. `work` must not reject. It may resolve with the ms after which to run again.
 */
export class Throttle {
  private state: 'idle' | 'working' | 'paused' | 'disposed' = 'idle';
  private wanted: 'no' | 'after the pause' | 'at once' = 'no';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly work: () => number | void | Promise<number | undefined>) {}

  request(): void {
    if (this.state === 'idle') void this.run();
    else if (this.wanted === 'no') this.wanted = 'after the pause';
  }

  /** Skips the pause, for what the user is waiting to see. */
  runNow(): void {
    if (this.state === 'working') this.wanted = 'at once';
    else if (this.state !== 'disposed') void this.run();
  }

  dispose(): void {
    this.state = 'disposed';
    clearTimeout(this.timer);
  }

  private async run(): Promise<void> {
    clearTimeout(this.timer);
    this.state = 'working';
    this.wanted = 'no';
    const began = performance.now();
    const againIn = await this.work();
    this.pause((performance.now() - began) * PAUSE_FACTOR, againIn);
  }

  private pause(wantedMs: number, againIn: number | void): void {
    if (this.state === 'disposed') return;
    if (this.wanted === 'at once') return void this.run();
    const pause = Math.min(Math.max(SHORTEST_PAUSE_MS, wantedMs), LONGEST_PAUSE_MS);
    this.state = 'paused';
    this.timer = setTimeout(() => {
      this.state = 'idle';
      if (this.wanted !== 'no') void this.run();
      else if (againIn !== undefined)
        this.timer = setTimeout(() => this.request(), Math.max(0, againIn - pause));
    }, pause);
  }
}
