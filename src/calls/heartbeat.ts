import type { Progress } from '../contracts/tool';

const SMALLEST_STEP = 0.001;

/** Merges our heartbeats with a helper's progress. MCP requires each value to be above the last. */
export class RisingProgress {
  private last: Progress | undefined;

  /** The helper's own report, unchanged unless a heartbeat has already passed its value. */
  pass(reported: Progress): Progress {
    const rises = !this.last || reported.progress > this.last.progress;
    return (this.last = rises ? reported : { ...reported, progress: this.justAbove() });
  }

  /** A step too small to move a progress bar. */
  beat(message: string): Progress {
    const progress = this.justAbove();
    const total = this.last?.total;
    return (this.last =
      total !== undefined && progress <= total ? { progress, total, message } : { progress, message });
  }

  private justAbove(): number {
    const last = this.last?.progress ?? 0;
    return last + Math.max(SMALLEST_STEP, Math.abs(last) * 1e-12);
  }
}
