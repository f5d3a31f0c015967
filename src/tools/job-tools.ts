import { once } from 'node:events';
import * as z from 'zod';
import type { Config } from '../config/schema/config';
import type { JobLogs } from '../processes/job-logs';
import { describePrograms, type Kept, type KeptProcesses } from '../processes/kept';
import { failed, succeeded } from '../contracts/results';
import { builtinTool } from './builtin';
import { stopJob } from './stop-job';
import { jobIdOf, jobUri, describeJob, describeJobState, type Job } from '../contracts/job';
import { Refusal, type Action, type Completion, type Dispatch, type Tool } from '../contracts/tool';

/** A job that never ran has no outcome, or was not sent. */
type JobResult = Pick<Completion, 'result'> & { outcome?: Completion['outcome']; wasSent?: boolean };

/** What the job tools need of the host's jobs. */
export interface JobBoard {
  list(): Job[];
  get(id: string): Job | undefined;
  cancel(id: string): Promise<void>;
  result(id: string, signal: AbortSignal): Promise<JobResult | undefined>;
  markRead(id: string, sessionId: string): void;
}

interface JobToolParts {
  jobs: JobBoard;
  kept: KeptProcesses;
  logs: JobLogs;
  config: () => Config;
  /** The longest that an agent may be kept waiting for a job of this tool. */
  waitSeconds: (job: Pick<Job, 'name'>) => number;
}

const LISTED_ENDED_JOBS = 20;
const JOB_TOOL = { group: 'jobs', promotion: 'never', worksOnFullDisk: true } as const;
const READS = { readOnlyHint: true, openWorldHint: false };
const SHELL = { name: 'shell' };

const textArgument = (about: string) => z.string().min(1).optional().describe(about);
const jobArgument = z.string().describe("The job's id or its callkeeper://jobs/ URI.");

function action(label: string, target: string, run: Action['run']): Action {
  return {
    label,
    target,
    readOnly: true,
    run: async (dispatch) => ({ ...(await run(dispatch)), bounded: true }),
  };
}

function noSuchJob(text: string, logs: JobLogs): Refusal {
  const id = jobIdOf(text);
  return new Refusal(
    id !== undefined && logs.has(id)
      ? `Nothing of the call ${id} is running any more. Call read_output for its output.`
      : `There is no job "${text.slice(0, 100)}", or it is no longer kept. Call job_list to see the jobs.`,
  );
}

function describeKept({ id, label, processes }: Kept): string {
  return `${jobUri(id)} (${label}) has exited, and left running: ${describePrograms(processes)}`;
}

/** Runs `wait` with a signal that aborts `seconds` after receipt, with the call, or once `wait` has settled. */
async function withDeadline<Value>(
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

function jobWait({ jobs, kept, logs, waitSeconds }: JobToolParts): Tool {
  /** Its command's result has been given, so this waits for the processes to end, or to print `until`. */
  async function waitForKept(id: string, until: string | undefined, dispatch: Dispatch): Promise<Completion> {
    const seen = await withDeadline(waitSeconds(SHELL), dispatch, (signal) => {
      const ended = async () => {
        while (kept.get(id)) await once(kept, 'change', { signal });
      };
      const appeared = until === undefined ? [] : [logs.until(id, until, signal)];
      return Promise.race([...appeared, ended().catch(() => undefined)]);
    });
    const [left, tail] = [kept.get(id), await logs.tail(id)];
    const lines = [
      seen && `Its output now contains ${JSON.stringify(until)}.`,
      left
        ? `${describeKept(left)}. Call job_wait again to keep waiting, or job_cancel to stop that.`
        : `What ${jobUri(id)} left running has ended. Its exit status is not known.`,
      tail && `\nThe end of its output:\n${tail}`,
    ];
    return succeeded(lines.filter(Boolean).join(' '));
  }

  async function stillRunning(job: Job, seen: string | undefined): Promise<Completion> {
    const tail = logs.has(job.id) ? await logs.tail(job.id) : '';
    const progress =
      job.progress && [job.progress.progress, job.progress.total].filter((n) => n !== undefined);
    const lines = [
      seen === undefined ? '' : `Its output now contains ${JSON.stringify(seen)}.`,
      describeJob(job),
      'Call job_wait again to keep waiting, or job_cancel to stop it.',
      progress ? `\nProgress: ${progress.join(' of ')} ${job.progress?.message ?? ''}` : '',
      tail && `\nThe end of its output so far:\n${tail}`,
    ];
    return succeeded(lines.filter(Boolean).join(' '));
  }

  return builtinTool({
    name: 'job_wait',
    ...JOB_TOOL,
    description:
      'Waits for a job, and returns its result. A call that takes long becomes a job and keeps running. ' +
      'If the job still runs when this wait ends, the result says so: call job_wait again. Use this instead of sleep.',
    annotations: READS,
    input: z.object({
      job: jobArgument,
      until: textArgument(
        "Return as soon as this text is in the job's output, as when a server prints that it is ready.",
      ),
    }),
    prepare({ job: text, until }, session) {
      const id = jobIdOf(text) ?? '';
      const job = jobs.get(id);
      if (kept.get(id) && (!job || (job.status === 'ended' && until !== undefined)))
        return action('job_wait', jobUri(id), (dispatch) => waitForKept(id, until, dispatch));
      if (!job) throw noSuchJob(text, logs);
      return action('job_wait', job.uri, async (dispatch) => {
        const { signal: stopped } = dispatch;
        const end = await withDeadline(waitSeconds(job), dispatch, (signal) => {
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
          return failed(`${describeJob(now)} Its result is no longer kept; read_output may have its output.`);
        jobs.markRead(job.id, session.id);
        if (ended.outcome === undefined || ended.wasSent === false)
          return { outcome: 'local_failure', reply: { kind: 'tool_error' }, result: ended.result };
        return { outcome: 'success', reply: { kind: 'result' }, result: ended.result };
      });
    },
  });
}

function jobList({ jobs, kept }: JobToolParts): Tool {
  return builtinTool({
    name: 'job_list',
    ...JOB_TOOL,
    description:
      "Lists this workspace's running jobs, what commands left running, and the jobs that ended last, from all agents.",
    annotations: READS,
    input: z.object({}),
    prepare: (_, session) =>
      action('job_list', 'all jobs', () => {
        const lineOf = (job: Job) => {
          const owner = job.sessionId === session.id ? 'yours' : "another agent's";
          return `${job.uri} (${job.label}), ${owner}, ${describeJobState(job, Date.now())}`;
        };
        const all = jobs.list();
        const ended = all.filter(({ status }) => status === 'ended').slice(-LISTED_ENDED_JOBS);
        const open = all.filter(({ status }) => status !== 'ended');
        const lines = [...open.map(lineOf), ...kept.list().map(describeKept), ...ended.map(lineOf)];
        const text = lines.join('\n') || 'There are no jobs, running or recently ended.';
        return Promise.resolve(succeeded(text));
      }),
  });
}

function jobCancel({ jobs, kept, logs, waitSeconds }: JobToolParts): Tool {
  return builtinTool({
    name: 'job_cancel',
    ...JOB_TOOL,
    description:
      'Stops a job or what a command left running, or withdraws a job that still awaits approval. What it has already done is not undone.',
    annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
    input: z.object({ job: jobArgument }),
    prepare({ job: text }, session) {
      const id = jobIdOf(text) ?? '';
      const [job, left] = [jobs.get(id), kept.get(id)];
      if (!job && !left) throw noSuchJob(text, logs);
      const target = left ? `${jobUri(id)}: ${describePrograms(left.processes)}` : jobUri(id);
      const cancel = action('job_cancel', target, async (dispatch) => {
        const told = await withDeadline(waitSeconds(job ?? SHELL), dispatch, (signal) =>
          Promise.race([stopJob(id, jobs, kept), once(signal, 'abort').then(() => null)]),
        );
        if (told === null)
          return succeeded(`The job ${jobUri(id)} is being stopped. Call job_wait to see it end.`);
        const now = jobs.get(id);
        if (!told) return succeeded(`There was nothing to stop. ${now ? describeJob(now) : 'It has ended.'}`);
        jobs.markRead(id, session.id);
        return succeeded(`${told} Call ${left ? 'read_output' : 'job_wait'} if you need its last output.`);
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
    ...JOB_TOOL,
    description:
      "Pages or searches a job's log, or a result that was too large to send whole. It does not wait.",
    annotations: READS,
    input: z.object({
      job: jobArgument,
      offset: z.int().optional().describe('The byte to start at. A negative number counts from the end.'),
      find: textArgument('Return only the lines that contain this text, in any case. No regex.'),
    }),
    prepare({ job: text, offset = 0, find }) {
      const id = jobIdOf(text);
      if (id === undefined || (!logs.has(id) && !jobs.get(id))) throw noSuchJob(text, logs);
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
