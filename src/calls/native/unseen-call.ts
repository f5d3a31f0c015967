import type { NativeCall, NativeReport } from '../../contracts/native';
import { NO_AGENT, type Session } from '../../contracts/session';
import { completionOf } from '../../tools/native/completion';
import { describeTool, targetOf } from '../../tools/native/describe-call';
import { receive } from '../receive';
import type { CallServices } from '../services';

const UNSEEN = 'Callkeeper heard of this call only after it had run.';
const UNTRACKED = `Its changes to files were not tracked. ${UNSEEN}`;

/** Records a native call whose first hook reached no host. Nothing is left to judge, track or verify. */
export async function recordUnseen(
  native: NativeCall,
  report: NativeReport,
  session: Session,
  { journal, redactor, config }: Pick<CallServices, 'journal' | 'redactor' | 'config'>,
): Promise<void> {
  const { recordedArgumentBytes, recordedResultBytes } = config().limits;
  const { kind } = native.effect;
  const prepare = () => Promise.reject(new Error(UNSEEN));
  const tool = { ...describeTool(native.tool, kind), prepare };
  const request = { session, name: native.tool, tool, args: native.arguments, agent: NO_AGENT };
  await redactor.ready();
  const call = receive(request, journal, redactor, config());
  const target = redactor.cappedText(targetOf(native), recordedArgumentBytes);
  const { outcome, reply, result, exit } = completionOf(report);
  const onlyReads = ['read', 'search', 'fetch'].includes(kind);
  const files = onlyReads ? { files: [] } : { files: null, files_note: UNTRACKED };
  call.record({ kind: 'validated', target, read_only: onlyReads });
  call.record({ kind: 'authorized', decision: { verdict: 'allowed', by: 'agent', reason: UNSEEN, target } });
  call.record({ kind: 'dispatched' });
  const recorded = redactor.capped(result, recordedResultBytes).value;
  const ending = { outcome, exit_status: exit?.status ?? undefined, result: recorded, ...files };
  call.end({ kind: 'finished', ...ending, evidence: { request: { reply } } }, { result });
  await call.ended;
}
