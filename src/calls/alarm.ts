/** Most calls have ended by then. */
const SET_AFTER_MS = 50;

/**
 * A timeout that takes a real timer only if it has not been cleared after a moment. A call has three, and
 * making and dropping a timer for each shows in the latency of a quick one. It keeps no process alive.
 */
export class Alarm {
  private static unset = new Set<Alarm>();
  private static setting: NodeJS.Timeout | undefined;
  private dueAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly ms: number,
    private readonly ring: () => void,
  ) {
    this.restart();
  }

  /** Counts from now, even if it has rung. */
  restart(): void {
    this.clear();
    this.dueAt = performance.now() + this.ms;
    if (this.ms <= SET_AFTER_MS) return this.set();
    Alarm.unset.add(this);
    Alarm.setting ??= setTimeout(() => Alarm.setAll(), SET_AFTER_MS).unref();
  }

  clear(): void {
    Alarm.unset.delete(this);
    clearTimeout(this.timer);
  }

  private set(): void {
    this.timer = setTimeout(this.ring, Math.max(0, Math.ceil(this.dueAt - performance.now()))).unref();
  }

  private static setAll(): void {
    Alarm.setting = undefined;
    for (const alarm of Alarm.unset) alarm.set();
    Alarm.unset = new Set();
  }
}
