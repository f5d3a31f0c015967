import { randomUUID } from 'node:crypto';
import type { Evidence, SessionEvidence } from '../../health/evidence';
import type { CallFact } from '../../records/events';
import { stderrExcerpt, type StderrReport } from '../../processes/stderr-report';
import { LIST_KINDS, type ListKind } from '../catalog/catalog';
import { connectHelper } from '../client/connect';
import type { Connection } from '../client/connection';
import type { HelperContext } from '../context';
import { asFault, causeOf, describeFault, notSent, type HelperFault } from '../client/fault';
import type { Json } from '../../json/values';
import { Refresher } from '../catalog/refresher';
import { RunOutput } from './run-output';
import { watchLists } from '../client/subscriptions';
import { unlessAborted } from '../../async/waiting';

type OnNotification = (method: string, params: Json) => void;

/** One process or remote connection of a helper, from its handshake to its end. */
export class Run {
  readonly startedAt = Date.now();
  readonly refreshers: Record<ListKind, Refresher>;

  private constructor(
    private readonly context: HelperContext,
    readonly connection: Connection,
    readonly output: RunOutput,
  ) {
    const { keeper } = context;
    this.refreshers = {
      tools: new Refresher(() => this.rediscover()),
      prompts: new Refresher(() => keeper.read(connection, 'prompts')),
      resources: new Refresher(() => keeper.read(connection, 'resources')),
    };
  }

  /** Starts a helper and reads its catalog, on record as discovery. It fails with a masked `HelperFault`. */
  static async start(
    context: HelperContext,
    signal: AbortSignal,
    onNotification: OnNotification,
  ): Promise<Run> {
    const { channel, keeper, debugging, processes, redactor, config } = context;
    const output = new RunOutput(channel, processes.stderr, redactor, debugging);
    const record = recordDiscovery(context, 'start');
    const endCapture = output.captureDiscovery(config().output.retainedPerCallBytes);
    let run: Run | undefined;
    let listed = false;
    const changedMeanwhile = new Set<ListKind>();
    const onChange = (kind: ListKind) => {
      // Before the handshake has ended, the first reading is still to come.
      if (!run) return;
      if (kind === 'tools') keeper.noteChange();
      if (listed) run.refreshers[kind].request();
      else changedMeanwhile.add(kind);
    };
    const handleNotification: OnNotification = (method, params) => {
      const kind = LIST_KINDS.find((list) => method === `notifications/${list}/list_changed`);
      if (kind) onChange(kind);
      else onNotification(method, params);
    };

    try {
      const connection = await connectHelper({ context, output, signal, onNotification: handleNotification });
      run = new Run(context, connection, output);
      await unlessAborted(
        signal,
        watchLists(connection, onChange).then(() => keeper.readAll(connection)),
      );
      listed = true;
      for (const kind of changedMeanwhile) run.refreshers[kind].request();
      record({ evidence: run.evidence(), stderr: await endCapture() });
      return run;
    } catch (error) {
      await run?.close();
      const stderr = await endCapture();
      const cause = signal.aborted ? notSent('It was stopped as it started.') : asFault(error);
      const fault = launchFault(cause, stderr, context);
      record({ evidence: { session: sessionAfterFault(undefined, fault) }, stderr, fault });
      throw fault;
    }
  }

  evidence() {
    const { session } = this.connection.handshake;
    const { credentials, keeper } = this.context;
    return {
      session: credentials.granted ? { ...session, authorization: 'granted' as const } : session,
      catalog: keeper.catalog.evidence,
    };
  }

  async close(): Promise<void> {
    await this.connection.rpc.transport?.close();
  }

  private async rediscover(): Promise<void> {
    if (this.connection.rpc.closedBy) return;
    const record = recordDiscovery(this.context, 'tools/list');
    const endCapture = this.output.captureDiscovery(this.context.config().output.retainedPerCallBytes);
    await this.context.keeper.read(this.connection, 'tools');
    const stderr = await endCapture();
    record({ evidence: this.evidence(), stderr });
  }
}

/** The session's evidence, updated with what a fault shows about authorization or compatibility. */
export function sessionAfterFault(
  session: SessionEvidence | undefined,
  fault: HelperFault | undefined,
): SessionEvidence | undefined {
  return fault?.facts.session
    ? { authorization: 'none_needed', ...session, ...fault.facts.session }
    : session;
}

function launchFault(
  fault: HelperFault,
  stderr: StderrReport | undefined,
  { redactor, config }: HelperContext,
): HelperFault {
  const { rpc, staleConnection, ...facts } = fault.facts;
  const early = fault.reply.kind === 'lost' && fault.reply.cause === 'crash';
  const cause = early
    ? `${fault.message.slice(0, -1)} before it answered the MCP handshake.`
    : causeOf(fault);
  return notSent(redactor.text(cause), {
    ...facts,
    ...(early && {
      fix: 'Check its "command", "args" and "env"; running it in a terminal should show the same.',
    }),
    ...(stderr?.stderr && { stderrTail: stderrExcerpt(stderr, config().output.agentExcerptBytes).trimEnd() }),
  });
}

interface DiscoveryEnd {
  readonly evidence: Pick<Evidence, 'session' | 'catalog'>;
  readonly stderr: StderrReport | undefined;
  /** Masked already. */
  readonly fault?: HelperFault | undefined;
}

/** Records a helper's start, or a reading of its tools, as a discovery call. Returns the way to end it. */
function recordDiscovery({ journal, name: helper }: HelperContext, step: 'start' | 'tools/list') {
  const call_id = randomUUID();
  const append = (fact: CallFact) => journal.append({ ...fact, call_id, at: Date.now() });
  const request = { method: step, read_only: true, sent_at: Date.now() };
  append({
    kind: 'received',
    session_id: 'discovery',
    agent: 'callkeeper',
    helper,
    tool: step,
    name: `${helper} ${step}`,
    arguments: {},
    discovery: true,
  });
  append({ kind: 'dispatched', evidence: { request } });

  return ({ evidence, stderr, fault }: DiscoveryEnd) => {
    const { status, signal } = fault?.facts.exit ?? {};
    append({
      kind: 'finished',
      outcome: fault ? 'local_failure' : evidence.catalog?.complete ? 'success' : 'remote_failure',
      ...(fault && { error: describeFault(fault) }),
      ...(typeof status === 'number' && { exit_status: status }),
      ...(signal && { exit_signal: signal }),
      ...(stderr && { stderr }),
      evidence: {
        ...evidence,
        request: { reply: { kind: fault ? 'tool_error' : 'result' }, replied_at: Date.now() },
      },
    });
  };
}
