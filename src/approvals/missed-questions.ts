import { EventEmitter } from 'node:events';
import type { Session } from '../contracts/session';
import { orNothing } from '../errors/caught';
import { digestOf } from '../json/digest';
import { stringifyJson } from '../json/exact-number';
import type { WorkspacePaths } from '../state/workspace-paths';
import { DAY_MS, HOUR_MS } from '../time/units';
import type { Card } from './card';
import { missedStore, type MissedQuestion } from './missed-store';
import type { ApprovalRequest } from './request';

export type { MissedQuestion };

/** How long an answer that came late waits for the agent. */
export const LATE_ANSWER_MS = HOUR_MS;
const UNANSWERED_MS = 7 * DAY_MS;
const MOST_KEPT = 50;
const MOST_CHARACTERS = 512 * 1024;
const CUT_TARGET_CHARACTERS = 1000;

interface Options {
  readonly paths: Pick<WorkspacePaths, 'state' | 'home'>;
  readonly isConnected: (sessionId: string) => boolean;
  readonly labelOf: (text: string) => string;
}

/** A command is known by its line and folder, since a model rewords the description that it sends along. */
function identityOf({ tool, args, action }: ApprovalRequest): string {
  const what = action.shell ?? [stringifyJson(args), action.paths?.map(({ path }) => path)];
  return digestOf([tool.name, tool.native ? tool.definition.name : null, what]);
}

function isCurrent({ answer, missedAt }: MissedQuestion): boolean {
  return answer ? Date.now() - answer.at < LATE_ANSWER_MS : Date.now() - missedAt < UNANSWERED_MS;
}

function noticeOf({ card, label, answer }: MissedQuestion): string {
  const call = `your call of ${card.tool} (${JSON.stringify(label)}), whose request for approval had gone unanswered`;
  if (answer?.choice === 'once')
    return `The user has now allowed ${call}. If you still need it, send exactly the same call again: it will run once.`;
  const reason = answer?.reason ? ` Their reason: ${answer.reason}` : '';
  return `The user has now denied ${call}. Do not send it again.${reason}`;
}

/**
 * The questions that nobody answered, and the answers that the user gave afterwards. To allow one runs
 * nothing: it lets its agent's retry through, once. They outlive the host, which alone writes them.
 */
export class MissedQuestions extends EventEmitter<{
  change: [];
  answered: [MissedQuestion];
  used: [MissedQuestion, retryId: string];
}> {
  private readonly store: ReturnType<typeof missedStore>;
  private loaded: Map<string, MissedQuestion> | undefined;

  constructor(private readonly options: Options) {
    super();
    // Each idle agent listens.
    this.setMaxListeners(0);
    this.store = missedStore(options.paths);
  }

  /** Oldest first. */
  list(): MissedQuestion[] {
    return [...this.entries.values()].filter(isCurrent);
  }

  get(id: string): MissedQuestion | undefined {
    return this.list().find((missed) => missed.id === id);
  }

  add(request: ApprovalRequest, card: Card, terms: string, isLeftToPrompt: boolean): void {
    const { callId, session, action } = request;
    const { preview } = action;
    const texts = [card.target, card.arguments, preview?.before ?? '', preview?.after ?? ''];
    const isCut = texts.reduce((sum, { length }) => sum + length, 0) > MOST_CHARACTERS;
    const cutCard = { ...card, target: card.target.slice(0, CUT_TARGET_CHARACTERS), arguments: '' };
    this.supersede(request);
    const kept = new Set(this.list().slice(1 - MOST_KEPT));
    for (const old of this.entries.values()) if (!kept.has(old)) this.forget(old.id);
    this.save({
      id: callId,
      session: { id: session.id, agent: session.agent, profile: session.profile },
      identity: identityOf(request),
      terms,
      ...(isCut ? { card: cutCard, isCut } : { card, preview }),
      label: this.options.labelOf(action.target),
      missedAt: Date.now(),
      isLeftToPrompt,
    });
  }

  /** False if it can no longer be answered so. A denial also takes back an approval that is still unused. */
  answer(id: string, choice: 'once' | 'deny', reason?: string): boolean {
    const missed = this.get(id);
    if (!missed || (choice === 'once' && missed.isCut)) return false;
    const answered = { ...missed, answer: { choice, reason: reason?.trim() || undefined, at: Date.now() } };
    this.save(answered);
    this.emit('answered', answered);
    return true;
  }

  /** Uses up the late approval that covers this call, if its question would show the same again. */
  useApproval(request: ApprovalRequest, terms: () => string): MissedQuestion | undefined {
    const allowed = this.repeatedBy(request).find(
      (missed) => missed.answer?.choice === 'once' && missed.terms === terms(),
    );
    if (!allowed) return undefined;
    // If this throws, the call is refused: a later host must not find the approval unused.
    this.store.delete(allowed.id);
    this.forget(allowed.id);
    this.emit('used', allowed, request.callId);
    return allowed;
  }

  /** The call has been sent again, so its earlier question is moot. A denial is still to be told. */
  supersede(request: ApprovalRequest): void {
    for (const { id, answer } of this.repeatedBy(request)) if (answer?.choice !== 'deny') this.forget(id);
  }

  forget(id: string): void {
    if (!this.entries.delete(id)) return;
    orNothing(() => this.store.delete(id));
    this.emit('change');
  }

  /** Whether the session may yet be told of an answer. */
  owes(sessionId: string): boolean {
    return this.list().some(({ session, answer }) => session.id === sessionId && !answer?.isTold);
  }

  /** The answers that the session has not heard of. Each is told once. */
  takeNotice(sessionId: string): string | undefined {
    if (this.entries.size === 0) return undefined;
    const untold = this.list().filter(
      ({ session, answer }) => session.id === sessionId && answer && !answer.isTold,
    );
    for (const missed of untold) {
      if (missed.answer?.choice !== 'once') this.forget(missed.id);
      else this.save({ ...missed, answer: { ...missed.answer, isTold: true } });
    }
    return untold.length > 0 ? `[Callkeeper: ${untold.map(noticeOf).join('\n')}]` : undefined;
  }

  private repeatedBy(request: ApprovalRequest): MissedQuestion[] {
    if (this.entries.size === 0) return [];
    const own = this.list().filter(({ session }) => this.isSameAgent(session, request.session));
    const identity = own.length > 0 && identityOf(request);
    return own.filter((missed) => missed.identity === identity);
  }

  /** An agent that is restarted comes back as a new session. */
  private isSameAgent(asked: MissedQuestion['session'], { id, agent, profile }: Session): boolean {
    if (asked.id === id) return true;
    return asked.agent === agent && asked.profile === profile && !this.options.isConnected(asked.id);
  }

  private get entries(): Map<string, MissedQuestion> {
    if (this.loaded) return this.loaded;
    const stored = (orNothing(() => this.store.keys()) ?? []).flatMap(
      (id) => this.store.getIfReadable(id) ?? [],
    );
    for (const missed of stored) if (!isCurrent(missed)) orNothing(() => this.store.delete(missed.id));
    const current = stored.filter(isCurrent).sort((a, b) => a.missedAt - b.missedAt);
    return (this.loaded = new Map(current.map((missed) => [missed.id, missed])));
  }

  /** On a full disk it lasts as long as this host. */
  private save(missed: MissedQuestion): void {
    this.entries.set(missed.id, missed);
    orNothing(() => this.store.set(missed.id, missed, { fsync: false }));
    this.emit('change');
  }
}
