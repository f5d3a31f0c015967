import type { RequestEvidence } from '../health/evidence';
import type { Progress, StopReason } from '../contracts/tool';

export interface Deadlines {
  /** Absent for a call that reports no progress, such as a shell command. */
  idleSeconds?: number;
  absoluteAt: number;
}

/** The two clocks of a dispatched call. Only valid progress resets the idle one; nothing resets the other. */
export class Clocks {
  private readonly absolute: NodeJS.Timeout;
  private readonly idle: NodeJS.Timeout | undefined;
  private questionsOpen = 0;
  private highest = -Infinity;
  private running = true;
  private readonly tally: NonNullable<RequestEvidence['progress']> = { valid: 0, inconsistent: 0 };

  constructor({ idleSeconds, absoluteAt }: Deadlines, expire: (reason: StopReason) => void) {
    const leftMs = Math.max(0, absoluteAt - Date.now());
    this.absolute = setTimeout(() => expire('absolute_timeout'), leftMs).unref();
    if (idleSeconds === undefined) return;
    this.idle = setTimeout(() => {
      if (this.questionsOpen === 0) expire('idle_timeout');
    }, idleSeconds * 1000).unref();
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
    this.idle?.refresh();
    return true;
  }

  /** Waiting for a person is not being stuck. */
  async waiting<Answer>(answer: Promise<Answer>): Promise<Answer> {
    this.questionsOpen++;
    try {
      return await answer;
    } finally {
      this.questionsOpen--;
      if (this.running) this.idle?.refresh();
    }
  }

  stop(): RequestEvidence['progress'] {
    this.running = false;
    clearTimeout(this.absolute);
    clearTimeout(this.idle);
    return this.tally.valid + this.tally.inconsistent > 0 ? { ...this.tally } : undefined;
  }
}
