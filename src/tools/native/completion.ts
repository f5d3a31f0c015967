import type { NativeReport } from '../../contracts/native';
import { errorResult, textResult } from '../../contracts/results';
import type { Completion } from '../../contracts/tool';
import { UNREPORTED } from '../../records/events';

const IN_BACKGROUND = 'The agent left this command running in the background, and does not report its end.';

const ENDINGS: Record<NativeReport['status'], Pick<Completion, 'outcome' | 'reply'>> = {
  succeeded: { outcome: 'success', reply: { kind: 'result' } },
  failed: { outcome: 'local_failure', reply: { kind: 'tool_error' } },
  ended: { outcome: 'ended', reply: { kind: 'result' } },
  interrupted: { outcome: 'cancelled', reply: { kind: 'stopped' } },
  refused: { outcome: 'cancelled', reply: { kind: 'not_sent' } },
  unreported: { outcome: 'unknown', reply: { kind: 'unreported' } },
  background: { outcome: 'unknown', reply: { kind: 'unreported' } },
};

export const NO_REPORT: NativeReport = { status: 'unreported', text: '' };

export function completionOf({ status, text, exitStatus }: NativeReport): Completion {
  const ending = ENDINGS[exitStatus ? 'failed' : status];
  const ours = status === 'background' ? IN_BACKGROUND : status === 'unreported' ? UNREPORTED : '';
  const said = [ours, text].filter(Boolean).join('\n');
  const result = ending.reply.kind === 'result' ? textResult(said) : errorResult(said);
  const exit = exitStatus === undefined ? undefined : { status: exitStatus, signal: null };
  // No model reads this result from us, so it is not cut to size.
  return { ...ending, result, exit, bounded: true, runsOn: status === 'background' };
}
