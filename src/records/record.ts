import { classify, explain, type Health } from '../health/classify';
import { addEvidence, type Evidence } from '../health/evidence';
import type { TestResult } from '../health/test-runs/judge';
import type { StderrReport, StreamEnd } from '../processes/stderr-report';
import {
  type CallEvent,
  type Decision,
  type FileChange,
  type FileFacts,
  isTerminal,
  type Outcome,
  type TestsLeft,
} from './events';

/** The events that are only timed. They leave a call's state as it is. */
type Milestone = 'promoted' | 'adopted' | 'verifying';

/** A call's state is the kind of its latest event, apart from these. */
export type CallState = Exclude<CallEvent['kind'], Milestone | 'evidence' | 'acknowledged'>;

type Moment = 'validated' | 'awaiting_approval' | 'authorized' | 'dispatched' | Milestone | 'ended';

/** When each thing happened, in epoch ms. */
export type CallTimes = { received: number } & Partial<Record<Moment, number>>;

/** One call, as `callkeeper log --json` prints it. What is not known is null. */
export type CallRecord = ReturnType<typeof blank>;

/** The reducer behind every view. Once a call has ended its state is final, but evidence can still change its health. */
export function recordOf(events: Iterable<CallEvent>): CallRecord | undefined {
  let record: CallRecord | undefined;
  for (const event of events) record = advance(record ?? blank(event), event);
  return record;
}

/** Changes `draft`, which is the reducer's own copy. */
function advance(draft: CallRecord, event: CallEvent): CallRecord {
  if (event.kind === 'acknowledged') return Object.assign(draft, { acknowledged: true });
  if (event.kind === 'evidence') {
    if (event.changed) Object.assign(draft, fileFields(event.changed));
    if (event.undone_by !== undefined)
      Object.assign(draft, { undone_by: event.undone_by, undone_in_part: event.undone_in_part === true });
    if (event.tests_left !== undefined) draft.tests_left = event.tests_left;
    if (event.note) draft.notes = [...draft.notes, { at: event.at, text: event.note }];
    if (event.evidence.effect?.receipt ?? event.evidence.outcome?.receipt)
      draft.looked_at = event.looked_at ?? null;
    return withEvidence(draft, event.evidence);
  }
  if (event.kind === 'received' || isTerminal(draft.state)) return draft;

  const moment = isTerminal(event.kind) ? 'ended' : event.kind;
  draft.times[moment as keyof CallTimes] = event.at;
  if (moment === 'ended') draft.duration_ms = Math.max(0, event.at - draft.times.received);
  switch (event.kind) {
    case 'validated':
      Object.assign(draft, { state: event.kind, target: event.target, read_only: event.read_only });
      draft.folder = event.folder ?? null;
      return Object.assign(draft, event.found);
    case 'awaiting_approval':
      return Object.assign(undispatched(draft), { state: event.kind, approval_expires_at: event.expires_at });
    case 'authorized':
    case 'cancelled':
      return Object.assign(undispatched(draft), { state: event.kind, decision: event.decision });
    case 'dispatched':
      Object.assign(draft, { state: event.kind, operation: event.operation ?? null });
      return withEvidence(draft, { ...event.evidence, request: { ...event.evidence?.request } });
    case 'promoted':
    case 'adopted':
      return Object.assign(draft, { job: true });
    case 'verifying':
      return draft;
    case 'finished':
    case 'cancelled_after_dispatch':
      Object.assign(draft, event.stderr, {
        state: event.kind,
        outcome: event.outcome,
        exit_status: event.exit_status ?? null,
        exit_signal: event.exit_signal ?? null,
        error: event.error ?? null,
        result: event.result ?? null,
        result_notes: event.result_notes ?? 0,
        looked_at: event.looked_at ?? null,
        tests: event.tests ?? null,
        ...fileFields(event),
      } satisfies Partial<CallRecord>);
      // Release 0.1.0 tracked only the file tools' edits, and left `files` out for every other call.
      if (
        event.files === undefined &&
        draft.read_only === false &&
        (draft.name === 'shell' || draft.helper !== null)
      )
        Object.assign(draft, NEVER_TRACKED);
      return withEvidence(draft, event.evidence);
    case 'failed_before_dispatch':
      // `dispatched` may have been queued although the call was never sent, as when the disk filled up.
      delete draft.times.dispatched;
      Object.assign(draft, { state: event.kind, error: event.error, guard: event.guard ?? null });
      return event.evidence ? withEvidence(draft, event.evidence) : Object.assign(draft, NO_HEALTH);
  }
}

function fileFields({ files = [], files_note }: FileFacts) {
  return { files, files_note: files_note ?? null };
}

const NEVER_TRACKED = { files: null, files_note: 'Its changes to files were not tracked.' };
const NO_HEALTH = { health: null, health_reason: null, health_next: null };

/** A native call is dispatched before its agent asks about it, and has not run while that question is open. */
function undispatched(draft: CallRecord): CallRecord {
  if (draft.times.dispatched === undefined) return draft;
  delete draft.times.dispatched;
  return Object.assign(draft, NO_HEALTH);
}

function withEvidence(draft: CallRecord, added: Evidence | undefined): CallRecord {
  draft.evidence = addEvidence(draft.evidence, added);
  if (draft.times.dispatched === undefined && draft.state !== 'failed_before_dispatch') return draft;
  const verdict = classify(draft.evidence);
  const { health, next } = verdict;
  // What the user acknowledged was the earlier state.
  draft.acknowledged &&= health === draft.health;
  return Object.assign(draft, {
    health,
    health_reason: explain(verdict, draft.looked_at),
    health_next: next,
  });
}

/** A record before anything has happened to its call. This is the one list of a record's fields. */
function blank(event: CallEvent) {
  const received = event.kind === 'received' ? event : undefined;
  return {
    call_id: event.call_id,
    session_id: received?.session_id ?? '',
    agent: received?.agent ?? '',
    helper: received?.helper ?? null,
    tool: received?.tool ?? '',
    name: received?.name ?? '',
    arguments: (received?.arguments ?? null) as unknown,
    arguments_altered: received?.arguments_altered ?? false,
    target: null as string | null,
    folder: null as string | null,
    read_only: null as boolean | null,
    discovery: received?.discovery ?? false,
    native: received?.native ?? false,
    native_kind: received?.native_kind ?? null,
    state: 'received' as CallState,
    decision: null as Decision | null,
    approval_expires_at: null as number | null,
    job: false,
    outcome: null as Outcome | null,
    health: null as Health | null,
    health_reason: null as string | null,
    health_next: null as string | null,
    /** What a check that failed looked at. */
    looked_at: null as string | null,
    tests: null as TestResult | null,
    tests_left: null as TestsLeft | null,
    exit_status: null as number | null,
    exit_signal: null as string | null,
    error: null as string | null,
    guard: null as string | null,
    result: null as unknown,
    /** How many of its first content blocks are Callkeeper's words for the model. */
    result_notes: 0,
    /** Null if they were not tracked. `files_note` says why, or why the list is not whole. */
    files: [] as FileChange[] | null,
    files_note: null as string | null,
    /** The call that undid some or all of its changes. */
    undone_by: null as string | null,
    undone_in_part: false,
    stderr: '',
    stderr_bytes_seen: 0,
    stderr_bytes_retained: 0,
    stderr_truncated: false,
    stderr_kept: null as StderrReport['stderr_kept'] | null,
    stderr_discarded_sha256: null as string | null,
    stderr_shared: false,
    stream_end: null as StreamEnd | null,
    debug: false,
    evidence: {} as Evidence,
    /** What was learnt later, such as a late reply or a reconciliation. */
    notes: [] as { at: number; text: string }[],
    operation: null as string | null,
    acknowledged: false,
    traceparent: received?.traceparent ?? null,
    parent_traceparent: received?.parent_traceparent ?? null,
    times: { received: event.at } as CallTimes,
    /** From receipt to the end. */
    duration_ms: null as number | null,
  };
}
