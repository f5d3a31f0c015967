import { describeJob, jobUri, type Job } from '../contracts/job';
import { describePrograms, type KeptProcesses } from '../processes/kept';

/** Stops a job and whatever its command left running, and says what happened. Undefined if neither runs. */
export async function stopJob(
  id: string,
  jobs: { get(id: string): Job | undefined; cancel(id: string): Promise<void> },
  kept: KeptProcesses,
): Promise<string | undefined> {
  const sentences: string[] = [];
  const job = jobs.get(id);
  if (job?.native && job.status !== 'ended') {
    return `Nothing was stopped: ${job.agent} runs ${job.uri} in its own shell, so it must be stopped there.`;
  }
  if (job && job.status !== 'ended') {
    await jobs.cancel(id);
    sentences.push(describeJob(jobs.get(id) ?? job));
  }
  const left = kept.get(id);
  if (left) {
    const stopped = describePrograms(await kept.stop(id));
    const remaining = describePrograms(kept.get(id)?.processes ?? []);
    if (stopped) sentences.push(`Stopped what ${jobUri(id)} (${left.label}) left running: ${stopped}.`);
    if (remaining) sentences.push(`Could not stop ${remaining}, which may belong to another user.`);
  }
  return sentences.join(' ') || undefined;
}
