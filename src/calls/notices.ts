import { LRUCache } from 'lru-cache';
import type { Jobs } from './jobs/jobs';

const NOTICES_PER_SESSION = 10;
const NOTICE_CHARACTERS = 1000;
const SESSIONS = 200;

interface Mailbox {
  readonly texts: string[];
  dropped: number;
}

/**
 * What a session is to be told at its next call of any tool. Each notice is delivered once. The notice of
 * a job that ended unread is made from the job's stored state, so it outlives this host, and is withdrawn
 * when the agent reads the job.
 */
export class Notices {
  private readonly mailboxes = new LRUCache<string, Mailbox>({ max: SESSIONS });

  /** `stored` are the sources whose notices outlive this host. */
  constructor(private readonly stored: readonly Pick<Jobs, 'takeNotice'>[]) {}

  /** `text` is whole sentences for a model, with secrets already masked. Past a limit, the oldest go. */
  tell(sessionId: string, text: string): void {
    const mailbox = this.mailboxes.get(sessionId) ?? { texts: [], dropped: 0 };
    const clipped = text.length > NOTICE_CHARACTERS ? `${text.slice(0, NOTICE_CHARACTERS)}…` : text;
    const notice = `[Callkeeper: ${clipped}]`;
    if (!mailbox.texts.includes(notice)) mailbox.texts.push(notice);
    mailbox.dropped += mailbox.texts.splice(0, mailbox.texts.length - NOTICES_PER_SESSION).length;
    this.mailboxes.set(sessionId, mailbox);
  }

  /** Removes and returns the session's notices, one a line. Call it only when the text will reach the model. */
  take(sessionId: string): string | undefined {
    const stored =
      this.stored.flatMap((source) => source.takeNotice(sessionId) ?? []).join('\n') || undefined;
    const mailbox = this.mailboxes.get(sessionId);
    if (!mailbox) return stored;
    this.mailboxes.delete(sessionId);
    const dropped = mailbox.dropped > 0 && `[Callkeeper: ${mailbox.dropped} older notices were dropped.]`;
    return [dropped, ...mailbox.texts, stored].filter(Boolean).join('\n');
  }
}
