import { setTimeout as sleep } from 'node:timers/promises';
import type { Jobs } from '../../calls/jobs/jobs';
import type { Job } from '../../contracts/job';
import type { Channel } from '../../helpers/lifecycle/channel';
import type { LiveStderr } from '../../processes/stderr-report';
import { dotted } from '../pages/wording';

const POLL_MS = 500;

/** "3 of 10 · Copying rows". */
export function describeProgress({ progress }: Job): string {
  if (!progress) return '';
  const count = progress.total
    ? `${progress.progress} of ${progress.total}`
    : progress.progress > 0 && `${progress.progress}`;
  return dotted(count, progress.message);
}

/** Shows the progress and stderr of a job that has no log, until it has one or has ended. */
export async function followProgress(id: string, jobs: Jobs, channel: Channel, isOver: () => boolean) {
  const follower = (chunk: Buffer) => channel.stderr(chunk);
  let stderr: LiveStderr | undefined;
  for (let shown = '', job = jobs.get(id); job && job.status !== 'ended' && !isOver(); job = jobs.get(id)) {
    const live = jobs.stderrOf(id);
    if (live && live !== stderr) {
      channel.stderr(Buffer.from(live.soFar()));
      (stderr = live).followers.add(follower);
    }
    const progress = describeProgress(job);
    if (progress !== shown) channel.line('progress', (shown = progress));
    await sleep(POLL_MS);
  }
  stderr?.followers.delete(follower);
  channel.endStderr();
}
