import { randomUUID } from 'node:crypto';
import type { Config } from '../config/schema/config';
import type { Journal } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import { Call, type CallRequest } from './call';
import { initialState } from './call-state';

const NAME_CHARACTERS = 200;
// https://www.w3.org/TR/trace-context/#traceparent-header
const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-(?!0{16})[\da-f]{16}-([\da-f]{2})$/;

/** 64 random bits: short enough for a model to copy, and the size of a span id. */
function newCallId(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-8);
}

/** The call's own span, under the agent's if it sent one. The call's id is the span's. */
function traceOf(callId: string, parent: unknown): { traceparent: string; parent_traceparent?: string } {
  const match = typeof parent === 'string' ? TRACEPARENT.exec(parent) : null;
  if (!match) return { traceparent: `00-${randomUUID().replaceAll('-', '')}-${callId}-01` };
  return { traceparent: `00-${match[1]}-${callId}-${match[2]}`, parent_traceparent: match[0] };
}

/** Makes a call of a request, and records its receipt. */
export function receive(request: CallRequest, journal: Journal, redactor: Redactor, config: Config): Call {
  const { session, tool, args, meta, origin } = request;
  const id = newCallId();
  const name = tool ? request.name : redactor.text(request.name).slice(0, NAME_CHARACTERS);
  const receivedAt = Math.min(request.receivedAt ?? Infinity, Date.now());
  const trace = config.telemetry.endpoint ? traceOf(id, meta?.traceparent) : undefined;
  const traced = trace ? { ...meta, traceparent: trace.traceparent } : meta;
  const state = initialState(name, receivedAt);
  const call = new Call(journal, id, { ...request, name, meta: traced }, receivedAt, state);
  const { value, altered } = redactor.capped(args, config.limits.recordedArgumentBytes);
  call.record({
    kind: 'received',
    session_id: session.id,
    agent: session.agent,
    helper: (tool ?? request.pendingTool)?.helper ?? null,
    tool: tool?.definition.name ?? name,
    name,
    arguments: value,
    arguments_altered: altered || undefined,
    native: tool?.native,
    native_kind: tool?.nativeKind,
    ...trace,
    ...(trace &&
      origin && {
        request_id: redactor.text(origin.requestId).slice(0, NAME_CHARACTERS),
        revision: origin.revision,
      }),
  });
  return call;
}
