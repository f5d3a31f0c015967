import type { AgentLink, Session } from '../../contracts/session';
import type { Progress } from '../../contracts/tool';
import type { Json } from '../../json/values';
import type { RequestId } from './transport';

/** On whose behalf a request is made. */
export interface Requester {
  readonly session: Session;
  readonly agent: AgentLink;
  readonly signal: AbortSignal;
  readonly progress?: ((progress: Progress) => void) | undefined;
  /** Holds the caller's idle clock while someone is being asked. */
  readonly waiting?: <Answer>(answer: Promise<Answer>) => Promise<Answer>;
  /** The helper answered with a task. */
  readonly onTask?: () => void;
  readonly onLate?: (result: Json) => void;
}

/** One request of an agent, with the rounds of input and the task that it may lead to. */
export interface HelperRequest {
  readonly caller: Requester;
  /** The id of its first request, once that is sent. */
  firstId?: number;
  latestId?: number;
  taskId?: string;
  /** Capabilities that the helper needed for it, and that nobody had. */
  missing?: string[];
}

/** A cancelled request may go on at the helper, and ask a question, for a while. */
const LINGER_MS = 15_000;

/** The requests in flight on one connection, and which of them a helper's message belongs to. */
export class HelperRequests {
  private readonly byToken = new Map<unknown, HelperRequest>();
  private lastToken = 0;
  /** The last two sessions that cancelled: enough to know whether any other than a given one did. */
  private cancellers: { session: string; at: number }[] = [];

  /** Returns its progress token. */
  add(request: HelperRequest): number {
    this.byToken.set(++this.lastToken, request);
    return this.lastToken;
  }

  remove(token: number): void {
    const caller = this.byToken.get(token)?.caller;
    this.byToken.delete(token);
    if (!caller?.signal.aborted) return;
    const other = this.cancellers.filter(({ session }) => session !== caller.session.id).slice(-1);
    this.cancellers = [...other, { session: caller.session.id, at: Date.now() }];
  }

  reportProgress({ progressToken, progress, total, message }: Json): void {
    const caller = this.byToken.get(progressToken)?.caller;
    caller?.progress?.({
      progress: typeof progress === 'number' ? progress : NaN,
      ...(typeof total === 'number' && { total }),
      ...(typeof message === 'string' && { message }),
    });
    // Progress with a token that we never issued is recorded as invalid, if only one call can be meant.
    const issued = typeof progressToken === 'number' && progressToken > 0 && progressToken <= this.lastToken;
    if (!issued && this.byToken.size === 1)
      [...this.byToken.values()][0]?.caller.progress?.({ progress: NaN });
  }

  /**
   * Before 2026-07-28 a helper's request does not name the call that raised it. Its stream or its
   * task may; otherwise it is known only while a single session could have raised it.
   */
  ownerOf(origin: RequestId | undefined, taskId: unknown): HelperRequest | 'none' | 'unclear' {
    const all = [...this.byToken.values()];
    if (taskId !== undefined) return all.find((request) => request.taskId === taskId) ?? 'unclear';
    if (origin !== undefined) return all.find((request) => request.latestId === origin) ?? 'unclear';
    const latest = all.at(-1);
    if (!latest) return 'none';
    const { id } = latest.caller.session;
    const others =
      all.some(({ caller }) => caller.session.id !== id) ||
      this.cancellers.some(({ session, at }) => session !== id && Date.now() - at < LINGER_MS);
    return others ? 'unclear' : latest;
  }

  /** Pauses every call's idle clock until `answer` comes, since it is not known which call waits for it. */
  pauseIdleTimers<Answer>(answer: Promise<Answer>): Promise<Answer> {
    for (const { caller } of this.byToken.values()) caller.waiting?.(answer).catch(() => undefined);
    return answer;
  }
}
