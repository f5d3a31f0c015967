import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { messageOf } from '../../errors/caught';
import type { Host } from '../../host';
import type { CallEvent } from '../../records/events';
import type { CallSummary, History } from '../../records/history';
import { allAsked, isAtPrompt, isWaiting } from '../approvals/asked';
import { listen } from '../listen';
import { callRow, damageRow, LOCKED_ROW } from '../sidebar/call-rows';
import { helperRow, problemOf } from '../sidebar/helper-rows';
import { failureRow } from '../sidebar/live-view';
import type { Row } from '../sidebar/row';
import { Throttle } from '../throttle';
import { SEEN_SESSIONS } from '../view-state';
import { agentItem, agentNews } from './agent-news';
import {
  askedRow,
  brokenConfigRow,
  fitting,
  floodRow,
  pendingConfigRow,
  READING_ROW,
} from './attention-rows';
import { mayMatter, NewsReader, newsSince, NO_NEWS } from './history-news';
import { SilentHooks } from './silent-hooks';
import type { Item, Topic } from './summary';

/** The first reading covers the whole history, so it lets the other views read their first rows before it. */
const FIRST_READ_DELAY_MS = 250;
const MOST_AGENTS = 20;

function topicOf({ health }: CallSummary): Topic {
  return health === 'effect_unknown' ? 'unknown' : health === 'false_success' ? 'contradicted' : 'tests';
}

/** All that needs the user, and what has happened since they last acknowledged it. */
export class Attention extends EventEmitter<{ change: [] }> implements vscode.Disposable {
  private readonly reader = new Throttle(() => this.read());
  private readonly newsReader: NewsReader;
  private readonly hooks: SilentHooks;
  private readonly parts: vscode.Disposable;
  private news = NO_NEWS;
  /** Says why the news may be incomplete, so that an empty list is not taken for "all is well". */
  private caveat: Row | undefined = READING_ROW;
  private damage: string | undefined;
  /** For each helper, the problem that the user has acknowledged. A different one needs attention again. */
  private readonly seenProblems = new Map<string, string>();

  constructor(
    private readonly host: Host,
    private readonly history: History,
    private readonly workspaceState: vscode.Memento,
  ) {
    super();
    const { approvals, journal, helpers, config, gateway, calls, paths } = host;
    const changed = () => this.emit('change');
    this.newsReader = new NewsReader(history, host.changes.store);
    this.hooks = new SilentHooks(paths.home, changed);
    this.parts = vscode.Disposable.from(
      this.reader,
      this.hooks,
      listen(journal, 'event', (event: CallEvent) => mayMatter(event, this.news) && this.reread()),
      listen(calls.jobs, 'ended', () => this.reread()),
      listen(approvals, 'change', changed),
      listen(approvals.missed, 'change', changed),
      listen(helpers, 'change', changed),
      listen(config, 'change', changed),
      listen(gateway, 'change', changed),
    );
  }

  get isRead(): boolean {
    return this.caveat !== READING_ROW;
  }

  reread(): void {
    this.reader.request();
  }

  /** This may read the whole journal, so it is for when the view shows. */
  async lookForDamage(): Promise<void> {
    const damage = await this.history.damage().catch(messageOf);
    if (damage === this.damage) return;
    this.damage = damage;
    this.emit('change');
  }

  async read(): Promise<undefined> {
    if (!this.isRead) await sleep(FIRST_READ_DELAY_MS);
    try {
      this.news = await this.newsReader.read();
      this.caveat = this.news.isLocked ? LOCKED_ROW : undefined;
    } catch (error) {
      this.caveat = failureRow(error);
    }
    this.emit('change');
  }

  /** For a call that is on the list or not. */
  acknowledgeCall(callId: string): void {
    this.host.journal.append({ kind: 'acknowledged', call_id: callId, at: Date.now() });
    this.reader.runNow();
  }

  /** Questions come first, so that other rows cannot move one just as the user clicks Allow. */
  items(now: number): Item[] {
    const caveats = [
      fitting(this.news.doubtful).caveat,
      this.caveat,
      this.damage !== undefined && damageRow(this.damage),
    ].flatMap((row): Item[] => (row ? [{ topic: row === READING_ROW ? 'reading' : 'history', row }] : []));
    const agents = this.agentItems(now);
    return [
      ...this.questionItems(now),
      ...agents.filter(({ topic }) => topic === 'stuck'),
      ...this.setupItems(now),
      ...this.callItems(now),
      ...agents.filter(({ topic }) => topic !== 'stuck'),
      ...caveats,
    ];
  }

  dispose(): void {
    this.parts.dispose();
  }

  private questionItems(now: number): Item[] {
    const { approvals, paths, socket } = this.host;
    return (socket ? allAsked(approvals) : []).map((asked): Item => {
      const row = askedRow(asked, paths.folders, now, isAtPrompt(this.host, asked));
      if (isWaiting(asked)) return { topic: 'question', row };
      if (asked.answer) return { topic: 'allowed', row };
      return { topic: 'missed', row, acknowledge: () => approvals.missed.forget(asked.id) };
    });
  }

  private setupItems(now: number): Item[] {
    const { config, helpers, paths } = this.host;
    const items: Item[] = config.pending.map((pending) => ({
      topic: 'config',
      row: pendingConfigRow(pending, paths.folders),
    }));
    const error = config.problems.find(({ severity }) => severity === 'error');
    if (error) items.push({ topic: 'brokenConfig', row: brokenConfigRow(error, paths.userConfig) });
    for (const helper of helpers.status()) {
      const { name, state, floodRate } = helper;
      if (floodRate !== undefined) items.push({ topic: 'flood', row: floodRow(helper) });
      const problem = problemOf(helper);
      if (problem === undefined && state.kind === 'running') this.seenProblems.delete(name);
      if (problem === undefined || problem === this.seenProblems.get(name)) continue;
      const row = { ...helperRow(helper, now), opens: 'showHelperOutput' };
      items.push({ topic: 'helper', row, acknowledge: () => this.seenProblems.set(name, problem) });
    }
    for (const row of this.hooks.rows())
      items.push({ topic: 'hooks', row, acknowledge: () => this.hooks.acknowledge(row.key) });
    return items;
  }

  private callItems(now: number): Item[] {
    const itemOf = (call: CallSummary, topic: Topic): Item => ({
      topic,
      row: callRow(call, this.host.paths.folders, now),
      acknowledge: () => this.acknowledgeCall(call.call_id),
    });
    return [
      ...fitting(this.news.doubtful).calls.map((call) => itemOf(call, topicOf(call))),
      ...this.news.failedJobs.map((call) => itemOf(call, 'job')),
    ];
  }

  private agentItems(now: number): Item[] {
    const { gateway, paths } = this.host;
    const live = gateway.hooks.conversations.list().map(({ session, stored }) => ({
      sessionId: session.id,
      agent: session.agent,
      waiting: stored.waiting,
    }));
    return agentNews(this.news.changes, live, this.seenSessions)
      .slice(0, MOST_AGENTS)
      .flatMap((news) => {
        const item = agentItem(news, paths.folders, now);
        return item ? { ...item, acknowledge: () => this.markSeen(news.sessionId, news.at) } : [];
      });
  }

  private get seenSessions(): Record<string, number> {
    return SEEN_SESSIONS.read(this.workspaceState) ?? {};
  }

  private markSeen(sessionId: string, at: number): void {
    const recent = Object.entries(this.seenSessions).filter(([, seenAt]) => seenAt >= newsSince(Date.now()));
    void SEEN_SESSIONS.write(this.workspaceState, { ...Object.fromEntries(recent), [sessionId]: at });
  }
}
