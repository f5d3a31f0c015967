import { EventEmitter } from 'node:events';
import type { Config } from '../config/schema/config';
import { Retention, type Sample } from './retention';
import { stderrReport, type Mask, type StreamEnd } from './stderr-report';

export type StderrLimits = Pick<Config['output'], 'retainedPerCallBytes' | 'retainedTotalBytes' | 'retain'>;

/** The wardens' part of a host's total: the most that they may hold, and what they last said they hold. */
export interface Reservation {
  reserved: number;
  retained: number;
}

export interface CaptureOptions {
  /** Raises the limit for one call, and says so in the report. */
  debug?: boolean;
  shared?: boolean;
  /** A budget of its own, apart from the host's total. */
  limitBytes?: number;
}

/** A debugged call keeps this many times more, apart from the total, so that it squeezes no other call. */
const DEBUG_FACTOR = 16;

/**
 * The stderr that all calls in flight retain. Each may keep the limit for one call until the total would be
 * passed; then all that have written get an equal share. A warden has a budget too, for which its host
 * reserves room beforehand, so the total holds without either waiting to hear from the other.
 */
export class StderrBudget extends EventEmitter<{ change: [] }> {
  peakBytes = 0;
  private readonly writers = new Set<Retention>();
  private retained = 0;
  private elsewhere: Reservation = { reserved: 0, retained: 0 };

  constructor(private readonly limits: () => StderrLimits) {
    super();
  }

  get retainedBytes(): number {
    return this.retained + this.elsewhere.retained;
  }

  reserve(elsewhere: Reservation): void {
    this.elsewhere = elsewhere;
    this.makeRoom();
    this.peakBytes = Math.max(this.peakBytes, this.retainedBytes);
  }

  /** Cuts the writers to equal shares if they do not fit, as after the limits have fallen. */
  makeRoom(growth = 0): void {
    const room = Math.max(0, this.limits().retainedTotalBytes - this.elsewhere.reserved);
    if (this.retained + growth <= room) return;
    for (const writer of this.writers) writer.shrink(Math.floor(room / this.writers.size));
    const retained = [...this.writers].reduce((sum, writer) => sum + writer.retained, 0);
    this.account(retained - this.retained);
  }

  /** Captures one call's stderr. */
  open({ debug = false, shared = false, limitBytes }: CaptureOptions = {}) {
    const { retain, retainedPerCallBytes } = this.limits();
    const limit = (limitBytes ?? retainedPerCallBytes) * (debug ? DEBUG_FACTOR : 1);
    const apart = debug || limitBytes !== undefined;
    const retention = new Retention(retain, limit);
    let taken = false;

    /** Gives its share back to the budget. Later writes are ignored. */
    const take = (): Sample => {
      taken = true;
      if (this.writers.delete(retention)) this.account(-retention.retained);
      return retention.sample();
    };
    return {
      write: (chunk: Buffer) => {
        if (taken) return;
        if (apart) retention.write(chunk);
        else this.write(retention, chunk);
      },
      markShared: () => void (shared = true),
      take,
      peek: (mask: Mask) =>
        stderrReport(retention.sample(), { streamEnd: 'open', shared, debug }, mask).stderr,
      /** `take`, as text for a record. */
      close: (streamEnd: StreamEnd, mask: Mask) => stderrReport(take(), { streamEnd, shared, debug }, mask),
    };
  }

  private write(retention: Retention, chunk: Buffer): void {
    this.writers.add(retention);
    this.makeRoom(retention.growth(chunk.length));
    const before = retention.retained;
    retention.write(chunk);
    this.account(retention.retained - before);
  }

  private account(change: number): void {
    if (change === 0) return;
    this.retained += change;
    this.peakBytes = Math.max(this.peakBytes, this.retainedBytes);
    this.emit('change');
  }
}
