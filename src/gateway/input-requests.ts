import { randomUUID } from 'node:crypto';
import type { AgentQuestion } from '../contracts/session';
import type { Params } from './agent-connection';

interface OpenQuestion {
  readonly request: { method: AgentQuestion; params: Params };
  settle(answer: Params | Error): void;
}

const REQUIRED_MEMBER: Record<AgentQuestion, string> = {
  'elicitation/create': 'action',
  'sampling/createMessage': 'content',
  'roots/list': 'roots',
};

const answers = (method: AgentQuestion, answer: unknown): answer is Params =>
  typeof answer === 'object' && answer !== null && REQUIRED_MEMBER[method] in answer;

/** The questions of one request that wait for a 2026-07-28 agent to fetch and answer them. */
export class InputRequests {
  onAsked: (() => void) | undefined;
  private readonly open = new Map<string, OpenQuestion>();
  private readonly usedKeys = new Set<string>();
  private refusal: string | undefined;

  /**
   * `early` holds answers sent with the first request. They can match a helper's keys, never our random ones.
   */
  constructor(private readonly early: Params = {}) {}

  get closed(): boolean {
    return this.refusal !== undefined;
  }

  /** As `inputRequests`, or undefined if there are none. */
  outstanding(): Params | undefined {
    if (this.open.size === 0) return undefined;
    return Object.fromEntries([...this.open].map(([key, { request }]) => [key, request]));
  }

  ask(method: AgentQuestion, params: Params, signal: AbortSignal, wanted?: string): Promise<Params> {
    if (this.refusal !== undefined) return Promise.reject(new Error(this.refusal));
    // The tasks extension forbids a key to be used twice.
    const key = wanted === undefined || this.usedKeys.has(wanted) ? randomUUID() : wanted;
    if (key === wanted) this.usedKeys.add(key);
    const early = this.early[key];
    if (answers(method, early)) return Promise.resolve(early);
    return new Promise((resolve, reject) => {
      const withdraw = () => settle(new Error('The question was withdrawn.'));
      const settle = (answer: Params | Error) => {
        this.open.delete(key);
        signal.removeEventListener('abort', withdraw);
        if (answer instanceof Error) reject(answer);
        else resolve(answer);
      };
      if (signal.aborted) return withdraw();
      signal.addEventListener('abort', withdraw);
      this.open.set(key, { request: { method, params }, settle });
      this.onAsked?.();
    });
  }

  /** What is missing or malformed stays open, and so is asked again. */
  answer(responses: Params = {}): void {
    for (const [key, question] of this.open) {
      const answer = responses[key];
      if (answers(question.request.method, answer)) question.settle(answer);
    }
  }

  close(reason: string): void {
    this.refusal ??= reason;
    for (const question of this.open.values()) question.settle(new Error(this.refusal));
  }
}
