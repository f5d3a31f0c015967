import type { Jobs } from '../../calls/jobs/jobs';

/**
 * Waits while an idle agent's jobs run. Resolves with what to wake it with when one has ended unread, or
 * with nothing once there is none left to wait for.
 */
export function awaitUnreadJob(
  jobs: Jobs,
  sessionId: string,
  over: AbortSignal,
): Promise<string | undefined> {
  return new Promise((resolve) => {
    const look = () => {
      const unread = over.aborted ? [] : jobs.unreadOf(sessionId);
      if (unread.length === 0 && !over.aborted && jobs.owes(sessionId)) return;
      jobs.off('ended', lookSoon);
      over.removeEventListener('abort', look);
      for (const { id } of unread) jobs.markRead(id, sessionId, true);
      // No label and no output: an agent may take this text for the user's.
      const told = unread.map(
        ({ id }) => `Your job ${id} has ended. Call job_wait with job "${id}" for its result.`,
      );
      resolve(told.length > 0 ? `[Callkeeper: ${told.join(' ')}]` : undefined);
    };
    // A `job_wait` that was waiting has marked the job as read by then.
    const lookSoon = () => void setImmediate(look);
    jobs.on('ended', lookSoon);
    over.addEventListener('abort', look);
    look();
  });
}
