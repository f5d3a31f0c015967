import type { Config } from '../../config/schema/config';
import type { JobLogs } from '../../processes/job-logs';
import { describePrograms, type Kept } from '../../processes/kept';
import type { Processes } from '../../processes/processes';
import { stderrReport } from '../../processes/stderr-report';
import type { HeldJob } from '../../processes/warden/connection';
import { sampleCodec, type JobEnding } from '../../processes/warden/command-store';
import type { Redactor } from '../../secrets/redaction';
import { errorResult, failed, textResult } from '../../contracts/results';
import type { Completion, StopReason } from '../../contracts/tool';
import { promptAdvice } from './prompt-advice';

export interface Reporting {
  processes: Processes;
  logs: JobLogs;
  config: () => Config;
  redactor: Redactor;
}

type Verdict = Pick<Completion, 'outcome' | 'reply'> & { sentence: string };

const UNSEEN: Verdict = {
  outcome: 'unknown',
  reply: { kind: 'lost', cause: 'crash' },
  sentence:
    'Callkeeper lost hold of the command and did not see it exit. It may have done part or all of its work: ' +
    'check that before you run it again.',
};

const NOT_SURELY_STOPPED: Verdict = {
  ...UNSEEN,
  sentence:
    'Callkeeper tried to stop the command, but something that it started may still be running. ' +
    'Check that before you run it again.',
};

function whyStopped(ending: JobEnding, reason: StopReason | undefined, { jobs, limits }: Config): string {
  if (ending.stopped === 'orphaned') {
    return `was stopped by Callkeeper's warden, because its host ended and none returned within ${jobs.orphanSeconds} s`;
  }
  if (reason === 'cancelled') return 'was cancelled';
  if (reason === 'absolute_timeout') {
    return `was stopped at its time limit of ${limits.shellAbsoluteSeconds} s (limits.shellAbsoluteSeconds)`;
  }
  return 'was stopped because Callkeeper shut down';
}

function verdictOf(ending: JobEnding, reason: StopReason | undefined, config: Config): Verdict {
  const { status, signal, stopped, forced } = ending;
  if (status === null && signal === null) return UNSEEN;
  if (ending.mayStillRun) return NOT_SURELY_STOPPED;
  const exit = signal === null ? `Exit status ${status}.` : `Ended by signal ${signal}.`;
  if (stopped) {
    const outcome =
      reason === 'cancelled' && stopped === 'by_host' && !forced ? 'cancelled' : 'forced_termination';
    const sentence = `The command ${whyStopped(ending, reason, config)}, so its work may be incomplete. ${exit}`;
    return { outcome, reply: { kind: 'stopped' }, sentence };
  }
  return status === 0
    ? { outcome: 'success', reply: { kind: 'result' }, sentence: exit }
    : { outcome: 'local_failure', reply: { kind: 'tool_error' }, sentence: `The command failed. ${exit}` };
}

function notesOn(callId: string, output: string, kept?: Kept, logFailure?: string): string[] {
  const reading = `call read_output with job "${callId}"`;
  return [
    // Cleaning labels any imitation, so a marker here is ours.
    /^\[\w+ truncated: /m.test(output) && `To page through or search the rest of its output, ${reading}.`,
    kept &&
      `It left something running: ${describePrograms(kept.processes)}. To stop that, call job_cancel with job "${callId}". ` +
        'Output that it does not redirect goes to read_output.',
    logFailure && `Some of its output could not be stored: ${logFailure}.`,
  ].filter((note) => typeof note === 'string');
}

export function notStarted({ message }: Error): Completion {
  return { ...failed(`The command did not run. ${message}`), reply: { kind: 'not_sent' } };
}

/** Waits for a held command, stopping it if `signal` aborts. */
export async function completionOf(
  job: HeldJob,
  signal: AbortSignal,
  { processes, logs, config, redactor }: Reporting,
  remarks: string[] = [],
): Promise<Completion> {
  const stop = () => job.stop();
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const ending = await job.ended.catch((error: Error) => error);
  signal.removeEventListener('abort', stop);
  if (ending instanceof Error) return notStarted(ending);

  const { outcome, reply, sentence } = ending
    ? verdictOf(ending, signal.reason as StopReason | undefined, config())
    : UNSEEN;
  const output = await logs
    .tail(job.callId, outcome === 'success' ? undefined : config().output.agentExcerptBytes)
    .catch((error: Error) => `Its output could not be read: ${error.message}`);
  // Ours comes first, where no output can stand in for it.
  const notes = notesOn(job.callId, output, processes.kept.get(job.callId), ending?.logFailure);
  const advice = promptAdvice(output, { failed: outcome === 'local_failure', command: job.command }) ?? [];
  const heading = [sentence, ...remarks, ...notes].concat(advice).join(' ');
  const silence = logs.has(job.callId)
    ? 'It printed nothing.'
    : 'Its output was deleted from the state folder.';
  const text = output === '' ? `${heading} ${silence}` : `${heading}\n${redactor.known(output)}`;
  const result = outcome === 'success' ? textResult(text) : errorResult(text);
  const completion: Completion = { outcome, reply, result, bounded: true };
  if (!ending) return completion;

  const circumstances = { streamEnd: ending.streamEnd, shared: false, debug: false };
  const sample = sampleCodec.decode(ending.stderr);
  const stderr = stderrReport(sample, circumstances, (kept) => redactor.text(kept));
  return {
    ...completion,
    exit: { status: ending.status, signal: ending.signal },
    endedAt: ending.at,
    stderr,
  };
}
