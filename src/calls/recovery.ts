import type { Config } from '../config/schema/config';
import type { JobLogs } from '../processes/job-logs';
import type { Processes } from '../processes/processes';
import type { CallFact } from '../records/events';
import type { Journal, OpenCall } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import { NO_AGENT } from '../contracts/session';
import { adoptShellJobs, type AdoptedJob } from '../tools/shell/adopt';
import { labelOf } from './admission';
import { Call } from './call';
import type { Claims } from './claims';
import type { UnresolvedEffects } from './reconciliation/unresolved-effects';
import { deadlinesOf, type DispatchedCall } from './execution';
import type { Jobs } from './jobs/jobs';

interface RecoveryParts {
  config: () => Config;
  journal: Journal;
  redactor: Redactor;
  processes: Processes;
  logs: JobLogs;
  jobs: Jobs;
  unresolved: UnresolvedEffects;
  claims: Claims;
}

const CUT_OFF = 'Callkeeper ended while this call was in flight, so its outcome is unknown.';
const NEVER_SENT = 'Callkeeper ended before this call was dispatched. Nothing ran.';

/** Gives every call that a dead host left open an end, or a new owner. */
export async function recover(
  parts: RecoveryParts,
  resume: (call: Call, flight: DispatchedCall) => void,
): Promise<void> {
  await parts.journal.recover(async (open) => {
    const unclaimed = new Map(open.map((call) => [call.call_id, call]));
    for (const job of await adoptShellJobs(parts, (id) => unclaimed.has(id))) {
      const { call, flight } = adopt(job, unclaimed.get(job.callId)?.operation, parts);
      unclaimed.delete(job.callId);
      resume(call, flight);
    }
    for (const call of unclaimed.values()) close(call, parts);
  });
  for (const { key, job } of parts.claims.abandoned()) parts.claims.release(key, job.id);
}

function adopt(
  job: AdoptedJob,
  operationKey: string | undefined,
  { journal, redactor, jobs, claims, config }: RecoveryParts,
) {
  const inherited = jobs.inherited(job.callId);
  // Only its claim has the agent and the checks of a command that was in the foreground when its host crashed.
  const claim = claims.abandoned().find((one) => one.job.id === job.callId);
  const [stored, handover] = [inherited?.job ?? claim?.job, inherited?.handover ?? claim?.handover];
  const { sessionId = '', agent = 'an agent', startedAt = job.startedAt } = stored ?? {};
  const call = new Call(journal, { sessionId, agent, name: 'shell', receivedAt: startedAt }, job.callId);
  Object.assign(call, { label: labelOf(job.command, redactor), promoted: true, durable: true });
  if (handover) jobs.handOver(call, handover);
  const ended = new AbortController().signal;
  const session = { id: sessionId, agent, asksItself: false, folder: job.folder, ended, offers: () => true };
  const flight: DispatchedCall = {
    request: { session, name: 'shell', tool: undefined, args: handover?.args ?? {}, agent: NO_AGENT },
    run: (dispatch) => {
      call.record({ kind: 'adopted', operation: operationKey });
      return job.run(dispatch);
    },
    plan: handover?.plan ?? {},
    deadlines: deadlinesOf(config(), { group: 'shell', helper: null }, job.startedAt),
    operationKey,
    evidence: {
      request: { read_only: false, sent_at: job.startedAt },
      effect: { verifier: { kind: 'outcome' } },
    },
  };
  return { call, flight };
}

function close(
  { call_id, dispatched, operation, since }: OpenCall,
  { journal, unresolved, jobs, claims }: RecoveryParts,
): void {
  const at = Date.now();
  // The block comes first: if this host dies here, the next one finds the call still open.
  if (dispatched && operation)
    unresolved.keep({ key: operation, callId: call_id, sentAt: since, effect: 'unknown' });
  const fact: CallFact = dispatched
    ? {
        kind: 'finished',
        outcome: 'unknown',
        error: CUT_OFF,
        evidence: { request: { reply: { kind: 'lost', cause: 'host_ended' } } },
      }
    : { kind: 'cancelled', decision: { verdict: 'withdrawn', by: 'host', reason: NEVER_SENT, target: '' } };
  journal.append({ ...fact, call_id, at });
  if (operation) claims.release(operation, call_id);
  const next = operation ? 'It may have acted: find out before you send it again.' : 'You may send it again.';
  jobs.endInherited(
    call_id,
    dispatched ? 'unknown' : undefined,
    `${dispatched ? CUT_OFF : NEVER_SENT} ${next}`,
  );
}
