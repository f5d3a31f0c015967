import type { Job } from '../contracts/job';
import { errorResult } from '../contracts/results';
import { NO_AGENT, type Session } from '../contracts/session';
import type { AdoptedWork, Tool } from '../contracts/tool';
import type { CallFact } from '../records/events';
import type { OpenCall } from '../records/journal';
import { labelOf } from './admission';
import { Call } from './call';
import { initialState } from './call-state';
import { ChangeTracking } from './change-tracking';
import { deadlinesOf, type DispatchedCall } from './execution';
import { layersOf } from './first-evidence';
import type { CallServices } from './services';
import type { StoredJob } from './jobs/job-store';

/** Goes on with a call of an earlier host: follows it if it is `dispatched`, and otherwise asks again. */
type Resume = (call: Call, dispatched?: DispatchedCall) => void;

const CUT_OFF = 'Callkeeper ended while this call was in flight, so its outcome is unknown.';
const UNTRACKED = {
  files: null,
  files_note: 'Its changes to files were not tracked: Callkeeper ended while it ran.',
};
const NEVER_SENT = 'Callkeeper ended before this call was dispatched. Nothing ran.';

/**
 * Gives every call that an earlier host left open an end, or passes it to `resume`. `canAskAgain` is
 * false for a host that can put a question only through the request that raised it.
 */
export function recover(
  options: CallServices,
  builtins: readonly Tool[],
  canAskAgain: boolean,
  resume: Resume,
) {
  const { journal, jobs, undelivered, changes } = options;
  changes.beginRecovery();
  const recovered = journal.recover(async (calls) => {
    const open = new Map(calls.map((call) => [call.call_id, call]));
    undelivered.recover((id) => open.has(id));
    const stored = jobs.recover();
    for (const [id, { job }] of stored) {
      // Its end is on record, but the host died before it stored the job's.
      const ended = open.has(id) ? undefined : undelivered.read(id);
      if (ended) jobs.endInherited(job, ended);
      else if (!open.has(id)) jobs.forget(id);
    }
    for (const tool of builtins) {
      for (const work of (await tool.durable?.adopt((id) => open.has(id))) ?? []) {
        resume(...adopt(tool, work, stored.get(work.callId), open.get(work.callId)?.operation, options));
        open.delete(work.callId);
      }
    }
    for (const [id, left] of open) {
      const call = left.dispatched || !canAskAgain ? undefined : askAgain(stored.get(id), options);
      if (call) resume(call);
      else close(left, stored.get(id)?.job, options);
    }
  });
  return recovered.then(() => new ChangeTracking(options).endRecovery());
}

/** Stands in for a session that this host has not met yet. */
function absentSession(job: Job | undefined, folder: string): Session {
  const { sessionId: id = '', agent = 'an agent' } = job ?? {};
  return { id, agent, folder, asksItself: false, ended: new AbortController().signal, offers: () => true };
}

function adopt(
  tool: Tool,
  work: AdoptedWork,
  stored: StoredJob | undefined,
  operationKey: string | undefined,
  options: CallServices,
): Parameters<Resume> {
  const { journal, redactor, config } = options;
  const { args = {}, plan = {} } = stored?.handover ?? {};
  const session = absentSession(stored?.job, work.folder);
  const request = { session, name: tool.name, tool, args, agent: NO_AGENT };
  const startedAt = stored?.job.startedAt ?? work.startedAt;
  const state = initialState(labelOf(work.label, redactor), startedAt);
  const call = new Call(journal, work.callId, request, startedAt, state);
  call.record({ kind: 'adopted', operation: operationKey });
  // The last host may have died before its agent heard of the job.
  if (!tool.native) call.step({ kind: 'answer_lost' });
  const dispatched: DispatchedCall = {
    run: work.run,
    plan,
    deadlines: deadlinesOf(config(), tool, work.startedAt),
    operationKey,
    tracked: new ChangeTracking(options).resume(call, work),
    evidence: {
      ...layersOf(tool),
      request: { read_only: false, sent_at: work.startedAt },
      effect: { verifier: { kind: 'outcome' } },
    },
  };
  return [call, dispatched];
}

/** A job that awaited approval waits for the next host as long as a running one does. */
function askAgain(stored: StoredJob | undefined, options: CallServices): Call | undefined {
  const { journal, config, findTool } = options;
  if (!stored?.request) return undefined;
  const { id, name, label, startedAt } = stored.job;
  const { args, meta, folder, profile, handedOverAt } = stored.request;
  if (Date.now() - handedOverAt > config().jobs.orphanSeconds * 1000) return undefined;
  const session = { ...absentSession(stored.job, folder), profile };
  const request = { session, name, ...findTool(name), args, meta, agent: NO_AGENT };
  return new Call(journal, id, request, startedAt, initialState(label, startedAt, true));
}

function close(left: OpenCall, job: Job | undefined, { journal, unresolved, jobs }: CallServices): void {
  const { call_id, dispatched, operation, since } = left;
  const mayHaveActed = dispatched && operation !== undefined;
  // The block comes first: if this host dies here, the next one finds the call still open.
  if (mayHaveActed) unresolved.keep({ key: operation, callId: call_id, sentAt: since, effect: 'unknown' });
  const fact: CallFact = dispatched
    ? {
        kind: 'finished',
        outcome: 'unknown',
        error: CUT_OFF,
        ...(mayHaveActed ? UNTRACKED : { files: [] }),
        evidence: { request: { reply: { kind: 'lost', cause: 'host_ended' } } },
      }
    : { kind: 'cancelled', decision: { verdict: 'withdrawn', by: 'host', reason: NEVER_SENT, target: '' } };
  journal.append({ ...fact, call_id, at: Date.now() });
  const next = mayHaveActed
    ? 'It may have acted: find out before you send it again.'
    : 'You may send it again.';
  const result = errorResult(`${dispatched ? CUT_OFF : NEVER_SENT} ${next}`);
  if (job) jobs.endInherited(job, { result, outcome: dispatched ? 'unknown' : undefined });
}
