/** Reading the whole history and loading the tools start this much later, so that the latest calls are drawn first. */
export const HEAD_START_MS = 250;

const SHORTEST_REST_MS = 150;
const LONGEST_REST_MS = 3000;
/** Resting this many times as long as the work took keeps it to a sixth of the thread. */
const REST_FACTOR = 5;

/**
 * Runs `work` on request: at once if it has rested, never twice at a time, and once for any number of
 * requests meanwhile. `work` must not reject. It may resolve with the ms after which to run again.
 */
export class Throttle {
  private state: 'idle' | 'working' | 'resting' | 'disposed' = 'idle';
  private wanted: 'no' | 'after resting' | 'at once' = 'no';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly work: () => Promise<number | undefined>) {}

  request(): void {
    if (this.state === 'idle') void this.run();
    else if (this.wanted === 'no') this.wanted = 'after resting';
  }

  /** Skips the rest, for what the user is waiting to see. */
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
    this.rest((performance.now() - began) * REST_FACTOR, againIn);
  }

  private rest(earned: number, againIn: number | undefined): void {
    if (this.state === 'disposed') return;
    if (this.wanted === 'at once') return void this.run();
    const rest = Math.min(Math.max(SHORTEST_REST_MS, earned), LONGEST_REST_MS);
    this.state = 'resting';
    this.timer = setTimeout(() => {
      this.state = 'idle';
      if (this.wanted !== 'no') void this.run();
      else if (againIn !== undefined)
        this.timer = setTimeout(() => this.request(), Math.max(0, againIn - rest));
    }, rest);
  }
}
