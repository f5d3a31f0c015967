import type { StoredConversation } from '../../gateway/hooks/conversation-file';
import { counted } from '../../text/counted';
import { MINUTE_MS } from '../../time/units';
import { shortTime } from '../pages/times';
import { dotted, lined, fileLines } from '../pages/wording';
import type { HistoryNews } from './history-news';
import type { Item } from './summary';

/** The user may be about to answer an agent's own prompt, so a short silence after one means nothing. */
export const STUCK_MS = MINUTE_MS;

/** What the user has yet to see of one session. */
export interface AgentNews {
  readonly sessionId: string;
  readonly agent: string;
  readonly waiting?: StoredConversation['waiting'];
  readonly files: string[];
  /** When the last of this happened. */
  readonly at: number;
}

/** Latest first. `seen` has, for each session, up to when the user has acknowledged it. */
export function agentNews(
  changes: HistoryNews['changes'],
  live: readonly Pick<AgentNews, 'sessionId' | 'agent' | 'waiting'>[],
  seen: Readonly<Record<string, number>>,
): AgentNews[] {
  const news = new Map<string, AgentNews>();
  for (const session of live) {
    const at = session.waiting?.since ?? 0;
    if (at > (seen[session.sessionId] ?? 0)) news.set(session.sessionId, { ...session, files: [], at });
  }
  for (const { session_id: sessionId, agent, files = [], times } of changes) {
    const at = times.ended ?? times.received;
    if (at <= (seen[sessionId] ?? 0)) continue;
    const known = news.get(sessionId) ?? { sessionId, agent, files: [], at };
    for (const file of files) known.files.push(file);
    news.set(sessionId, { ...known, at: Math.max(known.at, at) });
  }
  return [...news.values()]
    .map((each) => ({ ...each, files: [...new Set(each.files)] }))
    .sort((one, other) => other.at - one.at);
}

/** Undefined while there is nothing to say but that it asked in its own prompt a moment ago. */
export function agentItem(news: AgentNews, folders: readonly string[], now: number): Item | undefined {
  const { sessionId, agent, waiting, files, at } = news;
  const isIdle = waiting?.after === 'turn';
  const isStuck = waiting?.after === 'prompt' && now - waiting.since >= STUCK_MS;
  if (!isIdle && !isStuck && files.length === 0) return undefined;
  const changed = files.length > 0 && `${counted(files.length, 'file')} changed`;
  const when = shortTime(waiting && (isIdle || isStuck) ? waiting.since : at, now);
  const [label, state] = isStuck
    ? [`${agent} may be stuck`, `It asked in its own prompt at ${when}, and has been silent since.`]
    : [isIdle ? `${agent} is idle` : dotted(agent, changed), isIdle && `It finished its turn at ${when}.`];
  const row = {
    key: `agent ${sessionId}`,
    id: sessionId,
    label,
    description: state ? dotted(isStuck && 'at its own prompt', changed, `since ${when}`) : when,
    tooltip: lined(label, state, ...fileLines(folders, files)),
    style: isStuck
      ? ({ icon: 'debug-pause', words: '', tone: 'warning' } as const)
      : ({ icon: isIdle ? 'hubot' : 'diff-multiple', words: '', tone: 'neutral' } as const),
    tags: ['session', files.length > 0 && 'changed'],
    opens: 'openSession',
  };
  return { topic: isStuck ? 'stuck' : 'agent', row, files, isIdle };
}
