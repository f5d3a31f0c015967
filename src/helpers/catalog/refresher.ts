const PAUSE_MS = { least: 50, most: 60_000 };
const FREE_REPEATS = 5;

/**
 * Reads a list again after each notice of a change, one reading at a time. Notices that come during
 * a reading merge into one. A helper that sends one whenever it is read is read ever more seldom.
 */
export class Refresher {
  /** Set while a reading is under way. It never rejects. */
  reading: Promise<void> | undefined;
  private wanted = false;
  private repeats = 0;
  private pause: NodeJS.Timeout | undefined;

  constructor(private readonly read: () => Promise<unknown>) {}

  request(): void {
    this.wanted = true;
    if (this.reading || this.pause) return;
    this.wanted = false;
    const done = () => this.rest();
    this.reading = this.read().then(done, done);
  }

  private rest(): void {
    this.reading = undefined;
    const ms = Math.min(PAUSE_MS.least * 2 ** Math.max(0, this.repeats - FREE_REPEATS), PAUSE_MS.most);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.repeats = this.wanted ? this.repeats + 1 : 0;
      if (this.wanted) this.request();
    }, ms).unref();
  }

  /** For a call that wants a fresh list: a reading that is only waiting its turn starts now. */
  flush(): Promise<void> | undefined {
    if (this.wanted && this.repeats <= FREE_REPEATS) {
      clearTimeout(this.pause);
      this.pause = undefined;
      this.repeats++;
      this.request();
    }
    return this.reading;
  }
}
