import type { RequestEvidence } from '../health/evidence';
import type { Progress, StopReason } from '../contracts/tool';
import { Alarm } from './alarm';

export interface Deadlines {
  /** Absent for a call that reports no progress, such as a shell command. */
  idleSeconds?: number;
  absoluteAt: number;
}

/** The two clocks of a dispatched call. Only valid progress resets the idle one; nothing resets the other. */
export class Clocks {
  private readonly absolute: Alarm;
  private readonly idle: Alarm | undefined;
  private questionsOpen = 0;
  private highest = -Infinity;
  private running = true;
  private readonly tally: NonNullable<RequestEvidence['progress']> = { valid: 0, inconsistent: 0 };

  constructor({ idleSeconds, absoluteAt }: Deadlines, expire: (reason: StopReason) => void) {
    this.absolute = new Alarm(absoluteAt - Date.now(), () => expire('absolute_timeout'));
    if (idleSeconds === undefined) return;
    this.idle = new Alarm(idleSeconds * 1000, () => {
      if (this.questionsOpen === 0) expire('idle_timeout');
    });
  }

  /** Whether this progress is valid: a rising value, before the reply. */
  accept({ progress }: Progress): boolean {
    if (!this.running || !Number.isFinite(progress) || progress <= this.highest) {
      this.tally.inconsistent++;
      return false;
    }
    this.highest = progress;
    this.tally.valid++;
    this.tally.last_at = Date.now();
    this.idle?.restart();
    return true;
  }

  /** Waiting for a person is not being stuck. */
  async waiting<Answer>(answer: Promise<Answer>): Promise<Answer> {
    this.questionsOpen++;
    try {
      return await answer;
    } finally {
      this.questionsOpen--;
      if (this.running) this.idle?.restart();
    }
  }

  stop(): RequestEvidence['progress'] {
    this.running = false;
    this.absolute.clear();
    this.idle?.clear();
    return this.tally.valid + this.tally.inconsistent > 0 ? { ...this.tally } : undefined;
  }
}
