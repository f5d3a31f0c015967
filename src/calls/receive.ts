import type { Config } from '../config/schema/config';
import type { Journal } from '../records/journal';
import type { Redactor } from '../secrets/redaction';
import { Call, newCallId, type CallRequest } from './call';
import { initialState } from './call-state';
import { traceOf } from './trace';

const NAME_CHARACTERS = 200;

/** Makes a call of a request, and records its receipt. */
export function receive(request: CallRequest, journal: Journal, redactor: Redactor, config: Config): Call {
  const { session, tool, args, meta } = request;
  const id = newCallId();
  const name = tool ? request.name : redactor.text(request.name).slice(0, NAME_CHARACTERS);
  const receivedAt = Math.min(request.receivedAt ?? Infinity, Date.now());
  const trace = config.telemetry.endpoint ? traceOf(id, meta?.traceparent) : undefined;
  const traced = trace ? { ...meta, traceparent: trace.traceparent } : meta;
  const call = new Call(
    journal,
    id,
    { ...request, name, meta: traced },
    receivedAt,
    initialState(name, receivedAt),
  );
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
    traceparent: trace?.traceparent,
    parent_traceparent: trace?.parent_traceparent,
  });
  return call;
}
