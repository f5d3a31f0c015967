const PAUSE_MS = { least: 50, most: 60_000 };
const FREE_REPEATS = 5;

/**
 * Reads a list again after each change notification, one read at a time. Notifications during a read merge
 * into one. Reads back off exponentially if each one causes another notification.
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
    const done = () => this.startPause();
    this.reading = this.read().then(done, done);
  }

  private startPause(): void {
    this.reading = undefined;
    const ms = Math.min(PAUSE_MS.least * 2 ** Math.max(0, this.repeats - FREE_REPEATS), PAUSE_MS.most);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.repeats = this.wanted ? this.repeats + 1 : 0;
      if (this.wanted) this.request();
    }, ms).unref();
  }

  /** Starts a queued read now, for a call that needs a fresh list. Returns the read in progress, if any. */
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
