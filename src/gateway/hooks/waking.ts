import type { MissedQuestions } from '../../approvals/missed-questions';
import type { Jobs } from '../../calls/jobs/jobs';

/** No label and no output: an agent may take this text for the user's. */
function takeEndedJobs(jobs: Jobs, sessionId: string): string | undefined {
  const unread = jobs.unreadOf(sessionId);
  for (const { id } of unread) jobs.markRead(id, sessionId, true);
  const told = unread.map(
    ({ id }) => `Your job ${id} has ended. Call job_wait with job "${id}" for its result.`,
  );
  return told.length > 0 ? `[Callkeeper: ${told.join(' ')}]` : undefined;
}

/**
 * Waits while an idle agent has jobs that run, or questions that the user missed. Resolves with what to wake
 * it with when a job has ended unread or a question is answered, or with nothing once neither can happen.
 */
export function awaitNews(
  jobs: Jobs,
  missed: MissedQuestions,
  sessionId: string,
  over: AbortSignal,
): Promise<string | undefined> {
  return new Promise((resolve) => {
    let isOver = false;
    const look = () => {
      if (isOver) return;
      const news = over.aborted ? [] : [takeEndedJobs(jobs, sessionId), missed.takeNotice(sessionId)];
      const text = news.filter(Boolean).join('\n') || undefined;
      if (!text && !over.aborted && (jobs.owes(sessionId) || missed.owes(sessionId))) return;
      isOver = true;
      jobs.off('ended', lookSoon);
      missed.off('change', lookSoon);
      over.removeEventListener('abort', look);
      resolve(text);
    };
    // A `job_wait` that was waiting has marked the job as read by then.
    const lookSoon = () => void setImmediate(look);
    jobs.on('ended', lookSoon);
    missed.on('change', lookSoon);
    over.addEventListener('abort', look);
    look();
  });
}
