import { errorResult, textOf, withNote } from '../contracts/results';
import type { Completion, ToolResult } from '../contracts/tool';
import { messageOf } from '../errors/caught';
import type { Health } from '../health/classify';
import { addEvidence, type Evidence } from '../health/evidence';
import type { FileFacts } from '../records/events';
import { boundResult } from './bounded-result';
import type { Call } from './call';
import type { CallServices } from './services';
import { claimOf, healthOf } from './verdict';
import type { Verified } from './verification';

/** What was known of a call at its dispatch. */
interface Attempt {
  /** Absent for a call that only reads. */
  readonly operationKey?: string;
  readonly evidence: Evidence;
}

/** What was learnt since. */
interface Findings extends Verified {
  readonly files: FileFacts;
  readonly warning: string | undefined;
}

const ERROR_CHARACTERS = 500;
/** Enough for that many characters of any kind. */
const ERROR_BYTES = 4096;

/** Makes a dispatched call's terminal record and its reply. */
export class Ending {
  constructor(
    private readonly options: Pick<CallServices, 'config' | 'redactor' | 'logs' | 'jobs' | 'undelivered'>,
  ) {}

  async end(call: Call, dispatched: Attempt, completion: Completion, findings: Findings): Promise<void> {
    try {
      await this.finish(call, dispatched, completion, findings);
    } catch (error) {
      // A result that is laid out for `read_output` can outgrow the longest string. Its call must end all the same.
      const text = `The call ran, but its result cannot be passed on: ${messageOf(error)}. Do not repeat it.`;
      const withoutResult = { ...completion, result: errorResult(text), rpcError: undefined };
      await this.finish(call, dispatched, withoutResult, findings);
    }
  }

  /** A result with secrets masked and, unless it is to stay `whole`, cut to the limit. */
  async forAgent(call: Call, result: ToolResult, whole: boolean) {
    const { config, redactor, logs } = this.options;
    await redactor.ready();
    const masked = redactor.known(result);
    const bounded = whole
      ? masked
      : await boundResult(masked, call.id, config().output.resultTextBytes, logs);
    return { bounded, isCut: bounded !== masked };
  }

  private async finish(call: Call, dispatched: Attempt, completion: Completion, findings: Findings) {
    const { evidence, lookedAt, tests, files, warning } = findings;
    const { config, redactor } = this.options;
    const { outcome, exit, stderr } = completion;
    const reply = claimOf(completion);
    const whole = completion.bounded === true || call.request.verifies !== undefined;
    const { bounded, isCut } = await this.forAgent(call, completion.result, whole);
    const note = call.request.verifies ? undefined : redactor.known(completion.note);
    const notes = [warning, note].filter(Boolean).join('\n');
    const result = notes ? withNote(bounded, notes) : bounded;
    const wasCancelled =
      call.signal.reason === 'cancelled' && reply.kind !== 'result' && reply.kind !== 'tool_error';
    const health = healthOf(addEvidence(dispatched.evidence, evidence));
    const exitStatus = exit?.status ?? undefined;
    const rpcError = completion.rpcError && redactor.known(completion.rpcError);
    this.keepUntilDelivered(call, dispatched, { ...completion, result }, health);
    call.end(
      {
        kind: wasCancelled ? 'cancelled_after_dispatch' : 'finished',
        outcome,
        exit_status: exitStatus,
        exit_signal: exit?.signal ?? undefined,
        error:
          outcome === 'success' || outcome === 'ended'
            ? undefined
            : firstLine(redactor.cappedText(textOf(completion.result), ERROR_BYTES)),
        result: redactor.capped(result, config().limits.recordedResultBytes).value,
        result_notes: [notes, isCut].filter(Boolean).length || undefined,
        stderr,
        ...files,
        evidence,
        looked_at: lookedAt,
        tests,
      },
      { result, rpcError, outcome, health, exitStatus, wasSent: reply.kind !== 'not_sent', warning },
    );
  }

  /** Before the terminal record, so that whenever the host dies, something stands in the way of a second run. */
  private keepUntilDelivered(call: Call, dispatched: Attempt, completion: Completion, health: Health): void {
    const { id: callId, request, state } = call;
    const { outcome, result, reply, exit } = completion;
    const operation = dispatched.operationKey;
    const hasResult = reply.kind !== 'lost' && reply.kind !== 'not_sent' && reply.kind !== 'stopped';
    const { repeats } = request;
    const isAwaited = request.delivery ?? repeats ?? state.isJob;
    if (!operation || !hasResult || request.tool?.worksOnFullDisk || !isAwaited) return;
    const times = { sentAt: dispatched.evidence.request?.sent_at ?? call.receivedAt, endedAt: Date.now() };
    const ending = { outcome, health, result, exitStatus: exit?.status ?? undefined };
    const isOwnOnly = state.isJob && this.options.jobs.isAnnounced(callId);
    const sessionId = repeats?.sessionId ?? request.session.id;
    const kept = { callId, operation, sessionId, isOwnOnly, isRerun: repeats && true, ...times, ...ending };
    const wasCancelled = !state.isJob && request.signal?.aborted === true;
    this.options.undelivered.keep(callId, kept, state.isAnswerLost || wasCancelled);
  }
}

function firstLine(text: string): string {
  return text.slice(0, ERROR_CHARACTERS).split('\n', 1).join('');
}
