import * as z from 'zod';
import { HEALTH_STATES } from '../health/classify';
import type { Outcome } from '../records/events';

export const outcomeSchema: z.ZodType<Outcome> = z.enum([
  'success',
  'remote_failure',
  'local_failure',
  'cancelled',
  'forced_termination',
  'unknown',
  'ended',
]);

export const jobSchema = z.object({
  /** Its call's id. */
  id: z.string(),
  uri: z.string(),
  /** The command or tool: short, on one line, with secrets masked. It is the agent's text. */
  label: z.string(),
  /** The tool, as agents name it. */
  name: z.string(),
  agent: z.string(),
  /** Its agent runs it, so only the agent can stop it. */
  native: z.boolean().optional(),
  sessionId: z.string(),
  startedAt: z.number(),
  status: z.enum(['awaiting_approval', 'running', 'ended']),
  endedAt: z.number().optional(),
  /** Absent from an ended job that was never dispatched. */
  outcome: outcomeSchema.optional(),
  /** Its call's state when it ended. */
  health: z.enum(HEALTH_STATES).optional(),
  /** False if it was dispatched, but could not be started. */
  wasSent: z.boolean().optional(),
  exitStatus: z.number().optional(),
  progress: z
    .object({ progress: z.number(), total: z.number().optional(), message: z.string().optional() })
    .optional(),
});

/** A call that outlived its foreground window, as it stands now. */
export type Job = z.infer<typeof jobSchema>;

const URI_PREFIX = 'callkeeper://jobs/';

export function jobUri(id: string): string {
  return URI_PREFIX + id;
}

/** Takes a job's id or its URI. Ids name files, so anything else is undefined. */
export function jobIdOf(text: string): string | undefined {
  return /^(?:callkeeper:\/\/jobs\/)?([\w-]{1,64})$/.exec(text.trim())?.[1];
}

/** What stands in for the structured content of a result that is not here: still to come, or too large. */
export const JOB_HANDLE_SCHEMA = {
  type: 'object',
  properties: {
    callkeeper_job: {
      type: 'string',
      description: 'The result is not here. Pass this to job_wait or read_output.',
    },
    status: { type: 'string', enum: ['awaiting_approval', 'running', 'ended'] },
  },
  required: ['callkeeper_job', 'status'],
} as const;

export function jobHandle(id: string, status: Job['status']): Record<string, string> {
  return { callkeeper_job: jobUri(id), status };
}

const ENDINGS: Record<Outcome, string> = {
  success: 'succeeded',
  remote_failure: 'failed',
  local_failure: 'failed',
  cancelled: 'was cancelled',
  forced_termination: 'was stopped',
  unknown: 'was cut off, and its outcome is unknown',
  ended: 'ended, with no status from its agent,',
};

/** Whether it ended badly. One that was stopped on purpose did not, and one whose check failed did. */
export function hasFailed({ outcome, health }: Job): boolean {
  if (health) return health !== 'healthy' && health !== 'unverified' && health !== 'stopped';
  return outcome !== undefined && outcome !== 'success' && outcome !== 'cancelled';
}

/** Completes "The job …". */
export function describeJobState(job: Job, now: number): string {
  if (job.status === 'awaiting_approval') return "has not started: it awaits the user's approval";
  const seconds = Math.round(((job.endedAt ?? now) - job.startedAt) / 1000);
  if (job.status === 'running') return `is still running after ${seconds} s`;
  if (!job.outcome) return 'never started';
  if (job.native && job.outcome === 'unknown') return 'was never reported as ended by its agent';
  const exit = job.exitStatus === undefined ? '' : ` with exit status ${job.exitStatus}`;
  if (job.outcome === 'success' && hasFailed(job))
    return `ended${exit} after ${seconds} s, but its check failed`;
  return job.outcome === 'unknown' ? ENDINGS.unknown : `${ENDINGS[job.outcome]}${exit} after ${seconds} s`;
}

export function describeJob(job: Job): string {
  return `The job ${job.uri} (${job.label}) ${describeJobState(job, Date.now())}.`;
}
