import type { ChangeStore } from '../../changes/store/change-store';
import { undoneFiles } from '../../changes/undo/undone';
import type { CallEvent } from '../../records/events';
import type { CallSummary, History } from '../../records/history';
import { startOfDay } from '../pages/times';
import { MOST_CALLS } from './attention-rows';

const MOST_JOBS = 20;
const MOST_CHANGES = 2000;
/** Failed jobs and changed files are news for this long, which covers a long weekend. */
const NEWS_DAYS = 4;

export const newsSince = (now: number) => startOfDay(now, NEWS_DAYS);

/** What the history holds for Needs Attention. */
export interface HistoryNews {
  /** One more than `MOST_CALLS` if there are more. */
  readonly doubtful: CallSummary[];
  readonly failedJobs: CallSummary[];
  /** The calls that changed files, with those files whose changes have not been undone. */
  readonly changes: Pick<CallSummary, 'session_id' | 'agent' | 'times' | 'files'>[];
  readonly isLocked: boolean;
}

export const NO_NEWS: HistoryNews = { doubtful: [], failedJobs: [], changes: [], isLocked: false };

/** Whether an event can change the news. Any call that ends may be a failed job's next run. */
export function mayMatter(event: CallEvent, { failedJobs }: HistoryNews): boolean {
  if (event.kind === 'acknowledged' || event.kind === 'evidence') return true;
  if (event.kind !== 'finished' && event.kind !== 'cancelled_after_dispatch') return false;
  const { request, effect, outcome } = event.evidence ?? {};
  const hasFailed = effect?.receipt?.status === 'failed' || outcome?.receipt?.status === 'failed';
  return hasFailed || request?.reply?.kind === 'lost' || !!event.files?.length || failedJobs.length > 0;
}

/** Reads the news. A job that failed is none once the same thing has run again, as a job or with success. */
export class NewsReader {
  private readonly superseded = new Set<string>();

  constructor(
    private readonly history: History,
    private readonly store: ChangeStore,
  ) {}

  async read(): Promise<HistoryNews> {
    const { history } = this;
    const since = newsSince(Date.now());
    const doubtful = await history.list({ needsAttention: true }, MOST_CALLS + 1);
    const changes = await history.list({ since, changedFiles: true }, MOST_CHANGES);
    const failed = await history.list(
      { since, job: true, health: ['tool_failed', 'protocol_error'] },
      MOST_CALLS,
    );
    const failedJobs: CallSummary[] = [];
    for (const job of failed) {
      if (failedJobs.length === MOST_JOBS) break;
      const isListed = doubtful.some(({ call_id }) => call_id === job.call_id);
      if (!job.acknowledged && !isListed && !(await this.hasRunAgain(job))) failedJobs.push(job);
    }
    return {
      doubtful,
      failedJobs,
      changes: this.stillStanding(changes),
      isLocked: (await history.status()) === 'locked',
    };
  }

  private stillStanding(changes: readonly CallSummary[]): HistoryNews['changes'] {
    const isUndone = undoneFiles(this.store);
    return changes.flatMap((call) => {
      if (call.kind === 'undo' || call.undone === 'all') return [];
      const stands = (path: string) => !isUndone(call.call_id, path);
      const { session_id, agent, times, files } = call;
      return { session_id, agent, times, files: call.undone ? files?.filter(stands) : files };
    });
  }

  private async hasRunAgain({ call_id, mainArgument, times }: CallSummary): Promise<boolean> {
    if (this.superseded.has(call_id)) return true;
    const later = await this.history.list({ text: mainArgument, since: times.received + 1 }, MOST_JOBS);
    const runs = later.filter(
      (call) =>
        call.mainArgument === mainArgument &&
        (call.health === 'healthy' ||
          call.health === 'unverified' ||
          (call.job && call.health === 'tool_failed')),
    );
    if (runs.length === 0) return false;
    // Only the operation tells the same command in another folder apart.
    const operationOf = async (id: string) => (await this.history.get(id))?.operation;
    const operation = await operationOf(call_id);
    for (const run of runs) if ((await operationOf(run.call_id)) === operation) this.superseded.add(call_id);
    return this.superseded.has(call_id);
  }
}
