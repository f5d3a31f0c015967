import { type Attributes, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { ExportResultCode, parseTraceParent } from '@opentelemetry/core';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOnSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  RandomIdGenerator,
  type SpanExporter,
} from '@opentelemetry/sdk-trace-base';
import type { Fetch } from '../network/network';
import { VERSION } from '../state/version';
import { type CallEvent, isTerminal } from './events';
import type { Journal } from './journal';
import { type CallRecord, recordOf } from './record';

export interface SpanOptions {
  journal: Journal;
  /** A collector's base address, or the whole address of its traces. */
  endpoint: string;
  headers: Record<string, string>;
  fetch: Fetch;
}

/** A dead collector must not hold up the host's end for longer. */
const EXPORT_MS = 3000;

/** OTLP/HTTP in its JSON form. OpenTelemetry's own exporter would go around the user's proxy. */
function otlpExporter({ endpoint, headers: given, fetch }: SpanOptions): SpanExporter {
  const url = new URL(endpoint);
  if (url.pathname === '/') url.pathname = '/v1/traces';
  const headers = new Headers(given);
  headers.set('content-type', 'application/json');
  return {
    export(spans, done) {
      const body = JsonTraceSerializer.serializeRequest(spans);
      fetch(url, {
        method: 'POST',
        headers,
        body,
        redirect: 'manual',
        signal: AbortSignal.timeout(EXPORT_MS),
      })
        .then(async (response) => {
          await response.body?.cancel();
          done({ code: response.ok ? ExportResultCode.SUCCESS : ExportResultCode.FAILED });
        })
        .catch((error: Error) => done({ code: ExportResultCode.FAILED, error }));
    },
    shutdown: () => Promise.resolve(),
  };
}

/** Sends one span for each call as it ends. The SDK's queue is bounded, and drops what a collector does not take. */
export function exportSpans(options: SpanOptions): { close(): Promise<void> } {
  const { journal } = options;
  const exporter = otlpExporter(options);

  // Helpers were given the span's ids at dispatch, so the SDK must take those and make none of its own.
  let ids: ReturnType<typeof parseTraceParent> = null;
  const random = new RandomIdGenerator();
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'callkeeper', 'service.version': VERSION }),
    sampler: new AlwaysOnSampler(),
    idGenerator: {
      generateTraceId: () => ids?.traceId ?? random.generateTraceId(),
      generateSpanId: () => ids?.spanId ?? random.generateSpanId(),
    },
    spanProcessors: [
      new BatchSpanProcessor(exporter, { scheduledDelayMillis: 1000, exportTimeoutMillis: EXPORT_MS }),
    ],
  });
  const tracer = provider.getTracer('callkeeper', VERSION);

  function send(record: CallRecord, first: CallEvent | undefined): void {
    const { received, ended, ...moments } = record.times;
    const parent = parseTraceParent(record.parent_traceparent ?? '');
    ids = parseTraceParent(record.traceparent ?? '');
    const attributes = attributesOf(record, first?.kind === 'received' ? first : {});
    const span = tracer.startSpan(
      `tools/call ${record.name}`,
      { kind: SpanKind.SERVER, startTime: new Date(received), attributes },
      parent ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, isRemote: true }) : ROOT_CONTEXT,
    );
    for (const [moment, at] of Object.entries(moments)) span.addEvent(moment, new Date(at));
    if (attributes['error.type']) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(ended ?? received));
  }

  const open = new Map<string, CallEvent[]>();
  function follow(event: CallEvent): void {
    if (event.kind === 'received' && !event.discovery) open.set(event.call_id, []);
    const events = open.get(event.call_id);
    events?.push(event);
    if (!events || !isTerminal(event.kind)) return;
    open.delete(event.call_id);
    const record = recordOf(events);
    if (record) send(record, events[0]);
  }

  journal.on('event', follow);
  return {
    async close() {
      journal.off('event', follow);
      await provider.shutdown().catch(() => undefined);
    },
  };
}

/** The names without our prefix are those of OpenTelemetry's semantic conventions for MCP. */
function attributesOf(record: CallRecord, agent: { request_id?: string; revision?: string }): Attributes {
  const { request, session } = record.evidence;
  const code = request?.reply?.kind === 'protocol_error' ? request.reply.code?.toString() : undefined;
  const attributes = {
    'mcp.method.name': 'tools/call',
    'mcp.session.id': record.session_id,
    'mcp.protocol.version': agent.revision,
    'jsonrpc.request.id': agent.request_id,
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': record.name,
    'rpc.response.status_code': code,
    'error.type': code ?? errorTypeOf(record),
    'process.exit.code': record.exit_status,
    'callkeeper.call.id': record.call_id,
    'callkeeper.agent': record.agent,
    'callkeeper.helper': record.helper,
    'callkeeper.helper.revision': record.helper === null ? null : session?.agreed_revision,
    'callkeeper.state': record.state,
    'callkeeper.outcome': record.outcome,
    'callkeeper.health': record.health,
    'callkeeper.decision': record.decision?.verdict,
    'callkeeper.decided_by': record.decision?.by,
    'callkeeper.job': record.job,
  };
  return Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, value ?? undefined]));
}

function errorTypeOf({ state, health, evidence }: CallRecord): string | undefined {
  if (evidence.request?.reply?.kind === 'tool_error') return 'tool_error';
  if (health === 'healthy' || health === 'unverified' || health === 'stopped') return undefined;
  return health ?? state;
}
