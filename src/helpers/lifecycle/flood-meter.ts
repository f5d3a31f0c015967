const WINDOW_MS = 1000;
/** One burst, such as a stack trace or a start-up banner, is no flood. */
const WINDOWS = 2;

/** Tells when a helper keeps writing faster than its channel can show. It runs only while output comes. */
export class FloodMeter {
  /** In bytes a second. Undefined unless it floods. */
  rate: number | undefined;
  private bytes = 0;
  private windowsOver = 0;
  private timer: NodeJS.Timeout | undefined;

  /** `onChange` is called when a flood begins or ends. */
  constructor(
    private readonly limit: () => number,
    private readonly onChange: () => void,
  ) {}

  add(bytes: number): void {
    this.bytes += bytes;
    if (!this.timer) this.measure();
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private measure(): void {
    const began = performance.now();
    this.timer = setTimeout(() => {
      const rate = (this.bytes * 1000) / (performance.now() - began);
      const wasFlooding = this.rate !== undefined;
      this.windowsOver = rate > this.limit() ? this.windowsOver + 1 : 0;
      this.rate = this.windowsOver >= WINDOWS ? Math.round(rate) : undefined;
      [this.bytes, this.timer] = [0, undefined];
      if (this.windowsOver > 0) this.measure();
      if (wasFlooding !== (this.rate !== undefined)) this.onChange();
    }, WINDOW_MS).unref();
  }
}
