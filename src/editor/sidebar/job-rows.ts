import { type Job, describeJobState } from '../../contracts/job';
import { describePrograms, type Kept } from '../../processes/kept';
import {
  AT_PROMPT,
  HEALTH_STYLES,
  isAtOwnPrompt,
  type StatusStyle,
  STOPPED,
  WAITING,
} from '../pages/status-style';
import { formatDuration, shortTime, timeOfDay, wholeMinutes } from '../pages/times';
import { dotted, lined } from '../pages/wording';
import { runByAgent } from '../pages/verdict';
import { plainLine } from '../plain-text';
import { iconOnly, type Row } from './row';

const LABEL_LENGTH = 28;
const ENDED_JOBS = 20;

/** For a job that was stored without its call's state. */
const OUTCOME_STYLES: Record<NonNullable<Job['outcome']>, StatusStyle> = {
  success: { ...HEALTH_STYLES.unverified, words: 'done' },
  remote_failure: HEALTH_STYLES.tool_failed,
  local_failure: HEALTH_STYLES.tool_failed,
  unknown: { ...HEALTH_STYLES.effect_unknown, words: 'cut off' },
  ended: { ...HEALTH_STYLES.unverified, words: 'ended' },
  cancelled: STOPPED,
  forced_termination: STOPPED,
};

function jobStyle(job: Job): StatusStyle {
  const { status, outcome, health, native } = job;
  if (isAtOwnPrompt(job)) return AT_PROMPT;
  if (status !== 'ended') return status === 'running' ? HEALTH_STYLES.working : WAITING;
  if (health && health !== 'unverified') return HEALTH_STYLES[health];
  if (native && outcome === 'unknown') return { ...HEALTH_STYLES.unverified, words: 'end not reported' };
  return outcome ? OUTCOME_STYLES[outcome] : { ...iconOnly('circle-slash'), words: 'never started' };
}

function describeProgress(job: Job, now: number): string {
  const { startedAt, endedAt = now, exitStatus, progress } = job;
  if (job.status === 'awaiting_approval') return WAITING.words;
  if (isAtOwnPrompt(job)) return dotted(AT_PROMPT.words, job.agent);
  if (job.status === 'ended') {
    const ending = exitStatus && job.health !== 'stopped' ? `exit status ${exitStatus}` : jobStyle(job).words;
    return dotted(ending, formatDuration(endedAt - startedAt), shortTime(endedAt, now));
  }
  const share = progress?.total ? `${Math.floor((100 * progress.progress) / progress.total)}%` : undefined;
  return dotted(wholeMinutes(now - startedAt), share, progress?.message, job.agent);
}

export function jobRow(job: Job, now: number): Row {
  const isOpen = job.status !== 'ended';
  return {
    key: job.id,
    id: job.id,
    label: plainLine(job.label, LABEL_LENGTH),
    description: describeProgress(job, now),
    tooltip: lined(
      job.label,
      `Started by ${job.agent} at ${timeOfDay(job.startedAt)}.`,
      job.status === 'running' ? job.progress?.message : `It ${describeJobState(job, now)}.`,
      isOpen && job.native && runByAgent(job.agent),
    ),
    style: jobStyle(job),
    tags: isOpen ? (job.native ? [] : ['logged', 'cancellable']) : ['output'],
    opens: 'openRecord',
  };
}

function keptRow({ id, label, startedAt, processes }: Kept): Row {
  const programs = describePrograms(processes);
  return {
    key: `${id} kept`,
    id,
    label: plainLine(label, LABEL_LENGTH),
    description: dotted('left running', programs),
    tooltip: lined(label, `Started at ${timeOfDay(startedAt)}. It has exited, and left running:`, programs),
    style: iconOnly('server-process'),
    tags: ['logged', 'cancellable'],
    opens: 'openRecord',
  };
}

/** The open ones oldest first, so that a new job does not move a Cancel button from under the pointer. */
export function jobRows(jobs: readonly Job[], kept: readonly Kept[], now: number): Row[] {
  const open = jobs.filter(({ status }) => status !== 'ended');
  const ended = jobs
    .filter(({ status }) => status === 'ended')
    .sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))
    .slice(-ENDED_JOBS);
  const rowOf = (job: Job) => jobRow(job, now);
  return [...open.map(rowOf), ...kept.map(keptRow), ...ended.reverse().map(rowOf)];
}
