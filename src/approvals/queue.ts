import type { Decision } from '../records/events';
import type { Answer, Question } from './question';

export type Verdict = Omit<Decision, 'target'>;

/** Timers stand still while the machine sleeps, so a waiting question looks at the clock this often. */
const CLOCK_CHECK_MS = 5000;
const EXPIRED: Verdict = { verdict: 'expired', by: 'host' };

/** The questions that wait, in order. Each is settled exactly once. */
export class QuestionQueue {
  private readonly entries = new Map<string, { question: Question; resolve: (verdict: Verdict) => void }>();

  constructor(private readonly onChange: () => void) {}

  get size(): number {
    return this.entries.size;
  }

  list(): Question[] {
    return [...this.entries.values()].map(({ question }) => question);
  }

  add(
    content: Pick<Question, 'request' | 'expiresAt' | 'card' | 'choices'>,
    withdrawn: AbortSignal,
    verdictOf: (answer: Answer) => Verdict,
  ): { question: Question; verdict: Promise<Verdict> } {
    const { request, expiresAt } = content;
    const id = request.callId;
    const closing = new AbortController();
    const question: Question = Object.freeze({
      ...content,
      id,
      closed: closing.signal,
      answer: (answer: Answer) => {
        if (!closing.signal.aborted) this.settle(id, Date.now() < expiresAt ? verdictOf(answer) : EXPIRED);
      },
    });

    let timer: NodeJS.Timeout;
    const watchClock = () => {
      const check = () => (Date.now() < expiresAt ? watchClock() : this.settle(id, EXPIRED));
      timer = setTimeout(check, Math.min(expiresAt - Date.now(), CLOCK_CHECK_MS));
    };
    const withdraw = () => this.settle(id, { verdict: 'withdrawn', by: 'agent' });
    const verdict = new Promise<Verdict>((settled) => {
      const resolve = (result: Verdict) => {
        clearTimeout(timer);
        withdrawn.removeEventListener('abort', withdraw);
        settled(result);
        closing.abort();
      };
      this.entries.set(id, { question, resolve });
    });
    watchClock();
    withdrawn.addEventListener('abort', withdraw);
    this.onChange();
    return { question, verdict };
  }

  settle(id: string, verdict: Verdict): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.entries.delete(id);
    entry.resolve(Date.now() < entry.question.expiresAt ? verdict : EXPIRED);
    this.onChange();
  }
}
