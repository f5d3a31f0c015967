import * as z from 'zod';
import type { Config } from '../config/schema/config';
import type { JobLogs } from '../processes/job-logs';
import { failed, succeeded } from '../contracts/results';
import { builtinTool } from './builtin';
import { jobIdOf, describeJobState, type Job } from '../contracts/job';
import {
  Refusal,
  type Action,
  type Completion,
  type Dispatch,
  type Tool,
  type ToolResult,
} from '../contracts/tool';

/** What the job tools need of the host's jobs. */
export interface JobBoard {
  list(): Job[];
  elsewhere(): Job[];
  get(id: string): Job | undefined;
  runs(id: string): boolean;
  cancel(id: string): Promise<void>;
  result(id: string, signal: AbortSignal): Promise<{ result: ToolResult } | undefined>;
  markRead(id: string, sessionId: string): void;
}

interface JobToolParts {
  jobs: JobBoard;
  logs: JobLogs;
  config: () => Config;
  /** The longest that an agent may be kept waiting for this job. */
  waitSeconds: (job: Job) => number;
}

const LISTED_ENDED_JOBS = 20;
const READS = { readOnlyHint: true, openWorldHint: false };
const ELSEWHERE = 'It runs under another Callkeeper host, so only the agent that started it can stop it.';

const jobArgument = z.string().describe("The job's id or its callkeeper://jobs/ URI.");

function action(label: string, target: string, run: Action['run']): Action {
  return {
    label,
    target,
    readOnly: true,
    run: async (dispatch) => ({ ...(await run(dispatch)), bounded: true }),
  };
}

function noSuchJob(text: string): Refusal {
  return new Refusal(
    `There is no job "${text.slice(0, 100)}", or it is no longer kept. Call job_list to see the jobs.`,
  );
}

function findJob(text: string, jobs: JobBoard): Job {
  const job = jobs.get(jobIdOf(text) ?? '');
  if (!job) throw noSuchJob(text);
  return job;
}

const standing = (job: Job) => `The job ${job.uri} (${job.label}) ${describeJobState(job, Date.now())}.`;

/** Runs `wait` with a signal that aborts `seconds` after receipt, with the call, or once `wait` has settled. */
async function within<Value>(
  seconds: number,
  { receivedAt, signal: stopped }: Dispatch,
  wait: (signal: AbortSignal) => Promise<Value>,
) {
  const over = new AbortController();
  const timer = setTimeout(() => over.abort(), Math.max(0, receivedAt + seconds * 1000 - Date.now()));
  try {
    return await wait(AbortSignal.any([over.signal, stopped]));
  } finally {
    clearTimeout(timer);
    over.abort();
  }
}

function jobWait({ jobs, logs, waitSeconds }: JobToolParts): Tool {
  async function stillRunning(job: Job, seen: string | undefined): Promise<Completion> {
    const tail = logs.has(job.id) ? await logs.tail(job.id) : '';
    const progress =
      job.progress && [job.progress.progress, job.progress.total].filter((n) => n !== undefined);
    const lines = [
      seen === undefined ? '' : `Its output now contains ${JSON.stringify(seen)}.`,
      standing(job),
      `Call job_wait again to keep waiting${jobs.runs(job.id) ? ', or job_cancel to stop it' : ''}.`,
      progress ? `\nProgress: ${progress.join(' of ')} ${job.progress?.message ?? ''}` : '',
      tail && `\nThe end of its output so far:\n${tail}`,
    ];
    return succeeded(lines.filter(Boolean).join(' '));
  }

  return builtinTool({
    name: 'job_wait',
    group: 'jobs',
    description:
      'Waits for a job, and returns its result. A call that takes long becomes a job and keeps running. ' +
      'If the job still runs when this wait ends, the result says so: call job_wait again. Use this instead of sleep.',
    annotations: READS,
    input: z.object({
      job: jobArgument,
      until: z
        .string()
        .min(1)
        .optional()
        .describe(
          "Return as soon as this text is in the job's output, as when a server prints that it is ready.",
        ),
    }),
    prepare({ job: text, until }, session) {
      const job = findJob(text, jobs);
      return action('job_wait', job.uri, async (dispatch) => {
        const { signal: stopped } = dispatch;
        const end = await within(waitSeconds(job), dispatch, (signal) => {
          const result = jobs.result(job.id, signal);
          if (until === undefined || job.status === 'ended') return result;
          const appeared = logs.until(job.id, until, signal);
          return Promise.race([result, appeared.then(async (found) => (found ? until : await result))]);
        });
        if (stopped.reason === 'host_ended') {
          const next = `Call job_wait with job "${job.id}" again, and do not send the job's call again.`;
          return succeeded(
            `Callkeeper is reloading or closing, so this wait ended before the job did. ${next}`,
          );
        }
        if (stopped.aborted) {
          const text = `The wait was interrupted, and the job was left alone. Call job_wait with job "${job.id}" again.`;
          return { ...failed(text), outcome: 'cancelled', reply: { kind: 'stopped' } };
        }
        const now = jobs.get(job.id) ?? job;
        const ended =
          typeof end === 'object' ? end : now.status === 'ended' && (await jobs.result(job.id, stopped));
        if (ended === false) return stillRunning(now, typeof end === 'string' ? end : undefined);
        if (!ended)
          return failed(`${standing(now)} Its result is no longer kept; read_output may have its output.`);
        jobs.markRead(job.id, session.id);
        return { outcome: 'success', reply: { kind: 'result' }, result: ended.result };
      });
    },
  });
}

function jobList({ jobs }: JobToolParts): Tool {
  return builtinTool({
    name: 'job_list',
    group: 'jobs',
    description: "Lists this workspace's running jobs and the ones that ended last, from all agents.",
    annotations: READS,
    input: z.object({}),
    prepare: (_, session) =>
      action('job_list', 'all jobs', () => {
        const all = [...jobs.list(), ...jobs.elsewhere()].sort((a, b) => a.startedAt - b.startedAt);
        const ended = all.filter(({ status }) => status === 'ended').slice(-LISTED_ENDED_JOBS);
        const lines = [...all.filter(({ status }) => status !== 'ended'), ...ended].map((job) => {
          const owner = job.sessionId === session.id ? 'yours' : "another agent's";
          return `${job.uri} (${job.label}), ${owner}, ${describeJobState(job, Date.now())}`;
        });
        return Promise.resolve(
          succeeded(lines.join('\n') || 'There are no jobs, running or recently ended.'),
        );
      }),
  });
}

function jobCancel({ jobs, waitSeconds }: JobToolParts): Tool {
  return builtinTool({
    name: 'job_cancel',
    group: 'jobs',
    description:
      'Stops a job, or withdraws one that still awaits approval. What it has already done is not undone.',
    annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
    input: z.object({ job: jobArgument }),
    prepare({ job: text }, session) {
      const job = findJob(text, jobs);
      const cancel = action('job_cancel', job.uri, async (dispatch) => {
        const now = jobs.get(job.id) ?? job;
        if (now.status === 'ended') return succeeded(`There was nothing to stop. ${standing(now)}`);
        if (!jobs.runs(job.id)) return failed(`${standing(job)} ${ELSEWHERE}`);
        void jobs.cancel(job.id);
        const ended = await within(waitSeconds(job), dispatch, (signal) => jobs.result(job.id, signal));
        if (!ended) return succeeded(`The job ${job.uri} is being stopped. Call job_wait to see it end.`);
        jobs.markRead(job.id, session.id);
        return succeeded(`${standing(jobs.get(job.id) ?? job)} Call job_wait if you need its last output.`);
      });
      return { ...cancel, readOnly: false };
    },
  });
}

function readOutput({ jobs, logs, config }: JobToolParts): Tool {
  async function page(id: string, from: number, maxBytes: number): Promise<string> {
    const { text, offset, next, size } = await logs.page(id, from, maxBytes);
    if (size === 0) return 'Its output is empty.';
    if (offset >= size) return `There is nothing at offset ${from}: the output is ${size} bytes long.`;
    const onwards =
      next === null ? 'This is the end so far.' : `For more, call read_output with offset ${next}.`;
    return `[Bytes ${offset} to ${next ?? size} of ${size}. ${onwards}]\n${text}`;
  }

  async function search(id: string, find: string, from: number, maxBytes: number): Promise<string> {
    const { matches, next } = await logs.find(id, find, from, maxBytes);
    const onwards = next === null ? '' : ` For more, call read_output again with offset ${next}.`;
    if (matches.length === 0)
      return `No line from offset ${from} on contains ${JSON.stringify(find)}.${onwards}`;
    const lines = matches.map(({ offset, line }) => `${offset}: ${line}`);
    return `[Lines that contain ${JSON.stringify(find)}, each after its offset.${onwards}]\n${lines.join('\n')}`;
  }

  return builtinTool({
    name: 'read_output',
    group: 'jobs',
    description:
      "Pages or searches a job's log, or a result that was too large to send whole. It does not wait.",
    annotations: READS,
    input: z.object({
      job: jobArgument,
      offset: z.int().optional().describe('The byte to start at. A negative number counts from the end.'),
      find: z
        .string()
        .min(1)
        .optional()
        .describe('Return only the lines that contain this text, in any case. No regex.'),
    }),
    prepare({ job: text, offset = 0, find }) {
      const id = jobIdOf(text);
      if (id === undefined || (!logs.has(id) && !jobs.get(id))) throw noSuchJob(text);
      return action('read_output', id, async () => {
        if (!logs.has(id))
          return succeeded(`The job ${id} has no output to read. Call job_wait for its result.`);
        const maxBytes = Math.min(config().output.tailBytes, config().output.resultTextBytes);
        const reading = find === undefined ? page(id, offset, maxBytes) : search(id, find, offset, maxBytes);
        return reading.then(succeeded, (error: Error) =>
          failed(`The output cannot be read: ${error.message}`),
        );
      });
    },
  });
}

export function jobTools(parts: JobToolParts): Tool[] {
  return [jobWait(parts), jobList(parts), jobCancel(parts), readOutput(parts)];
}
