import type { Evidence } from '../health/evidence';
import type { StderrReport } from '../processes/stderr-report';
import type { Session } from '../contracts/session';
import type { Arguments, Completion, Dispatch, StopReason, ToolDefinition } from '../contracts/tool';
import { isFresh } from './catalog/catalog-keeper';
import { completionOfFault, completionOfResult, noteOf, replyOf } from './completion';
import type { HelperContext } from './context';
import type { HelperRequest } from './client/requests';
import { asFault, HelperFault, notSent } from './client/fault';
import { boundedNames } from './client/handshake';
import { asJson, type Json } from '../json/values';
import { headersFor } from './client/param-headers';
import { sessionAfterFault, type Run } from './lifecycle/run';
import type { Supervisor } from './lifecycle/supervisor';
import { unlessAborted, within } from '../async/waiting';
import type { CheckedResult } from './results';
import { RPC } from '../mcp/error-codes';
import { withNote } from '../contracts/results';

const REFRESH_WAIT_MS = 5000;

export interface ToolCall {
  readonly helper: Pick<HelperContext, 'name' | 'keeper' | 'config' | 'processes'>;
  /** Throws a `HelperFault` if the helper is no longer the one that was approved. */
  readonly supervisorFor: (session: Session) => Supervisor;
  /** The tool as it was when the call was approved. */
  readonly definition: ToolDefinition;
  readonly args: Arguments;
  readonly session: Session;
  readonly dispatch: Dispatch;
}

type Check = (result: Json) => Promise<CheckedResult>;

/** Sends a call to its helper at most once, and reports its result or why there is none. */
export async function callTool(call: ToolCall): Promise<Completion> {
  const { helper, supervisorFor, definition, dispatch } = call;
  // The SDK's schemas are slow to load, so that waits for the first call.
  const { checkedResult } = await import('./results');
  const { schemas } = helper.processes;
  if (definition.outputSchema) schemas.warmUp();
  const check: Check = (given) =>
    checkedResult(given, definition, schemas, (note) => dispatch.late({}, note));
  const request = requestOf(call, check);
  let layers: Pick<Evidence, 'session' | 'catalog'> = {};
  let stderr: StderrReport | undefined;

  async function attempt(run: Run): Promise<CheckedResult> {
    const reading = run.refreshers.tools.flush();
    if (reading) await unlessAborted(dispatch.signal, within(REFRESH_WAIT_MS, reading));
    layers = run.evidence();
    const endCapture = run.output.captureCall((live) => dispatch.showStderr(live));
    try {
      return await check(await send(call, run, request));
    } finally {
      stderr = await endCapture();
    }
  }

  const dispatchOnce = async () => supervisorFor(call.session).use(dispatch.signal, attempt);
  const answer = await dispatchOnce().catch(asFault);

  const context = {
    helper: helper.name,
    stderr,
    excerptBytes: helper.config().output.agentExcerptBytes,
    stopped: dispatch.signal.aborted ? (dispatch.signal.reason as StopReason) : undefined,
  };
  const fault = answer instanceof HelperFault ? answer : undefined;
  const completion =
    answer instanceof HelperFault ? completionOfFault(answer, context) : completionOfResult(answer, context);

  if (layers.catalog && !isFresh(layers.catalog)) {
    helper.keeper.whenFresh((catalog) => dispatch.late({ catalog }, "The helper's tools were read again."));
  }
  const session = sessionAfterFault(layers.session, fault);
  const missing = completion.outcome === 'success' ? undefined : (missingIn(fault) ?? request.missing);
  const evidence = {
    session: session && missing ? { ...session, missing_capabilities: missing } : session,
    catalog: layers.catalog,
    request: { method: 'tools/call', id: request.firstId },
  };
  return Object.assign(completion, { evidence });
}

function requestOf({ session, dispatch }: ToolCall, check: Check): HelperRequest {
  const onLate = async (given: Json) => {
    const checked = await check(given);
    const note = noteOf(checked);
    dispatch.late(
      // Even a faulty answer shows what became of the call, so the fault is kept in the note alone.
      { request: { reply: replyOf({ result: checked.result }), replied_at: Date.now() } },
      `The reply arrived after the call had ended. ${checked.fault?.problem ?? ''}`.trim(),
      note ? withNote(checked.result, note) : checked.result,
    );
  };
  return {
    caller: {
      session,
      agent: dispatch.agent,
      signal: dispatch.signal,
      progress: (progress) => dispatch.progress(progress),
      waiting: (answer) => dispatch.waiting(answer),
      onTask: () => dispatch.promote(),
      onLate: (given) => void onLate(given),
    },
  };
}

async function send(
  { helper, definition, args, dispatch }: ToolCall,
  run: Run,
  request: HelperRequest,
): Promise<Json> {
  const { connection } = run;
  // The catalog may have come from the cache, and what was approved must be what runs.
  if (!helper.keeper.catalog.tools.includes(definition)) {
    throw notSent('The helper changed or withdrew this tool after it was listed.', {
      fix: 'List the tools again, and repeat the call if it still fits.',
    });
  }
  const asTask =
    definition.execution?.taskSupport === 'required' &&
    connection.offers('tasks', 'requests', 'tools', 'call');
  const params = {
    name: definition.name,
    arguments: args,
    _meta: dispatch.meta,
    task: asTask ? {} : undefined,
  };
  const headers = connection.mirrorsArguments ? headersFor(definition.inputSchema, args) : undefined;
  try {
    return await connection.forward(request, 'tools/call', params, headers);
  } catch (error) {
    // The helper's schema asks for other headers than the one that we hold.
    if (asFault(error).code === RPC.headerMismatch) run.refreshers.tools.request();
    throw error;
  }
}

function missingIn(fault: HelperFault | undefined): string[] | undefined {
  if (fault?.code !== RPC.missingCapability) return undefined;
  const names = boundedNames(Object.keys(asJson(asJson(fault.data).requiredCapabilities)));
  return names.length > 0 ? names : ['unnamed'];
}
