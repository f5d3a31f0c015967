import type { ReplyEvidence } from '../health/evidence';
import { stderrExcerpt, type StderrReport } from '../processes/stderr-report';
import type { Outcome } from '../records/events';
import { withStructuredNote, errorResult } from '../contracts/results';
import type { Completion, StopReason } from '../contracts/tool';
import { causeOf, describeFault, type HelperFault } from './client/fault';
import type { CheckedResult } from './results';

const STOPS: Record<StopReason, string> = {
  cancelled: 'The call was cancelled.',
  idle_timeout: 'It went too long without progress, so the call was cancelled.',
  absolute_timeout: 'It ran past its deadline, so the call was cancelled.',
  host_ended: 'Callkeeper was closing, so the call was cancelled.',
};

export interface CompletionContext {
  readonly helper: string;
  readonly stderr: StderrReport | undefined;
  readonly excerptBytes: number;
  /** Set if the pipeline stopped the call. */
  readonly stopped: StopReason | undefined;
}

export function replyOf({ result, fault }: CheckedResult): ReplyEvidence {
  if (fault) return { kind: 'protocol_error', error_class: fault.errorClass };
  return { kind: result.isError ? 'tool_error' : 'result' };
}

export function noteOf({ fault }: CheckedResult): string | undefined {
  return fault && `[Callkeeper: the call ran, and this is its answer, so do not repeat it. ${fault.problem}]`;
}

/** Only an error result gets an excerpt of stderr. It goes last in the text, after the tool's own words. */
export function completionOfResult(checked: CheckedResult, context: CompletionContext): Completion {
  const { result } = checked;
  const text = result.isError ? excerptOf(context) : undefined;
  return {
    outcome: result.isError ? 'remote_failure' : 'success',
    reply: replyOf(checked),
    result: text
      ? withStructuredNote({ ...result, content: [...result.content, { type: 'text', text }] }, text)
      : result,
    note: noteOf(checked),
    stderr: context.stderr,
  };
}

export function completionOfFault(fault: HelperFault, context: CompletionContext): Completion {
  const { helper, stopped, stderr } = context;
  const { facts } = fault;
  const reply = stopped && fault.reply.kind === 'lost' ? { ...fault.reply, cause: stopped } : fault.reply;
  const cause = stopped ? STOPS[stopped] : undefined;
  const sent = reply.kind !== 'not_sent';
  const summary = !sent
    ? `The call was not sent to the helper ${helper}, so nothing ran. ${cause ?? describeFault(fault)}`
    : reply.kind === 'lost'
      ? `The helper ${helper} gave no result. ${cause ?? describeFault(fault)}`
      : `The helper ${helper} gave no usable result. ${causeOf(fault)}`;
  const excerpt = facts.stderrTail ? undefined : excerptOf(context);
  return {
    outcome: outcomeOf(reply, stopped),
    reply,
    result: errorResult(excerpt ? `${summary}\n${excerpt}` : summary),
    rpcError: facts.rpc,
    exit: sent ? facts.exit : undefined,
    stderr,
  };
}

function outcomeOf(reply: ReplyEvidence, stopped: StopReason | undefined): Outcome {
  if (stopped === 'cancelled') return 'cancelled';
  if (reply.kind === 'not_sent') return 'local_failure';
  return reply.kind === 'lost' ? 'unknown' : 'remote_failure';
}

function excerptOf({ stderr, excerptBytes }: CompletionContext): string | undefined {
  if (!stderr?.stderr_bytes_seen) return undefined;
  const shared = stderr.stderr_shared ? ', shared with other calls that ran meanwhile' : '';
  const heading = `The helper's stderr${shared}:\n`;
  return heading + stderrExcerpt(stderr, Math.max(0, excerptBytes - heading.length));
}
