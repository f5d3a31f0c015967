import type { NativeAsking } from '../approvals/request';
import type { CancelSignal } from '../contracts/cancellation';
import type { Job } from '../contracts/job';
import { withNote } from '../contracts/results';
import type { AgentLink, Session } from '../contracts/session';
import type { Arguments, Progress, RpcError, StopReason, Tool, ToolResult } from '../contracts/tool';
import type { Health } from '../health/classify';
import type { PendingTool } from '../helpers/catalog/pending-tool';
import type { CallFact, Decision, Outcome } from '../records/events';
import type { LiveStderr } from '../processes/stderr-report';
import type { Journal } from '../records/journal';
import { isOpen, transition, type CallState, type CallStep } from './call-state';

/** How replies travel to the agent that made a call. */
export interface Delivery {
  /** Call this just before a reply is sent. Resolves with whether it reached the agent. */
  confirm(callId: string): Promise<boolean>;
  /** Calls `listener` if the way back closes before the reply, though the session may go on. */
  onDrop?(listener: () => void): void;
  /** A call that a closing host leaves unanswered is sent again, to the next host. */
  readonly resends: boolean;
}

export interface CallRequest {
  readonly session: Session;
  readonly name: string;
  /** Undefined if there is no such tool. The call is still recorded. */
  readonly tool: Tool | undefined;
  /** With no `tool`: its helper has yet to give a catalog, so the call waits for that. */
  readonly pendingTool?: PendingTool;
  readonly args: Arguments;
  readonly meta?: Record<string, unknown>;
  readonly agent: AgentLink;
  /** Absent for a call that no agent made. */
  readonly delivery?: Delivery;
  /** The agent's cancellation. */
  readonly signal?: CancelSignal;
  /** Given only if the agent sent a progress token. */
  readonly onProgress?: (progress: Progress) => void;
  /** When the agent sent it, if it has since waited for a host. Its foreground time counts from then. */
  readonly receivedAt?: number;
  /** The agent's JSON-RPC request, for the call's span. */
  readonly origin?: { readonly requestId: string; readonly revision: string };
  /** Set on a verifier's own call: the id of the call that it checks. */
  readonly verifies?: string;
  /** The user made it by hand. It never lifts a block, which is there for the agent's retry. */
  readonly byUser?: boolean;
  /** For Run Again: the call that it repeats. That session's retry is answered with this call's result. */
  readonly repeats?: { readonly callId: string; readonly sessionId: string };
  /** With this, the user is asked whatever allows the call, and is told this. */
  readonly caution?: string;
  /** Only for a native call. */
  readonly asking?: NativeAsking;
  /** Set if the user has decided it already, as by confirming an undo. */
  readonly decision?: Omit<Decision, 'target'>;
}

export interface Reply {
  readonly callId: string;
  readonly result: ToolResult;
  readonly rpcError?: RpcError;
  /** Set when the call goes on as a job, and `result` only says so. */
  readonly job?: Job;
  /** Absent if the call was never dispatched. */
  readonly outcome?: Outcome;
  readonly health?: Health;
  readonly exitStatus?: number;
  /** False if it was dispatched, but stopped before it reached its tool. */
  readonly wasSent?: boolean;
  /** What Callkeeper added to the tool's own result, such as a failed check. */
  readonly warning?: string;
}

/** A call, from its receipt to its end. Only its own methods change its fields. */
export class Call {
  /** Called when the state or the progress changes. */
  readonly watchers = new Set<() => void>();
  /** Resolves once its terminal event is written. It never does for a call that was handed over. */
  readonly ended: Promise<Reply>;
  private resolveEnded!: (reply: Reply) => void;
  private readonly stopper = new AbortController();
  /** Aborts with a `StopReason`. */
  readonly signal = this.stopper.signal;
  progress: Progress | undefined;
  stderr: LiveStderr | undefined;
  /** What it was last authorized by, and the operation that it was dispatched as. */
  decision: Decision | undefined;
  operation: string | undefined;

  constructor(
    private readonly journal: Journal,
    readonly id: string,
    readonly request: CallRequest,
    readonly receivedAt: number,
    private current: CallState,
  ) {
    this.ended = new Promise((resolve) => (this.resolveEnded = resolve));
  }

  get state(): CallState {
    return this.current;
  }

  stop(reason: StopReason): void {
    if (isOpen(this.current)) this.stopper.abort(reason);
  }

  /**
   * Takes a step, and writes it to the journal: `fact` becomes the event. A call that was handed over is the
   * next host's to record.
   */
  record(fact: CallFact): void {
    if (this.current.kind === 'handed_over') return;
    const at = Date.now();
    this.current = transition(this.current, fact, at);
    if (fact.kind === 'authorized') this.decision = fact.decision;
    if (fact.kind === 'dispatched') this.operation = fact.operation;
    this.journal.append(Object.assign(fact, { call_id: this.id, at }));
    this.changed();
  }

  /** Takes a step that the journal does not keep. */
  step(step: CallStep): void {
    this.current = transition(this.current, step, Date.now());
    this.changed();
  }

  report(progress: Progress): void {
    this.progress = progress;
    this.changed();
  }

  showStderr(stderr: LiveStderr): void {
    this.stderr = stderr;
    this.changed();
  }

  /** Writes the terminal event, and only then lets the reply go. */
  end(terminal: CallFact, reply: Omit<Reply, 'callId' | 'job'>): void {
    if (this.current.kind === 'handed_over') return;
    this.record(terminal);
    const resolve = (result: ToolResult) =>
      this.resolveEnded(Object.assign(reply, { callId: this.id, result }));
    this.journal.written().then(
      () => resolve(reply.result),
      ({ message }: Error) => {
        // A refusal has said this already. The event stays queued for the journal's next write.
        const text = `Callkeeper could not yet record how this call ended: ${message}`;
        resolve(reply.outcome ? withNote(reply.result, text) : reply.result);
      },
    );
  }

  private changed(): void {
    for (const watcher of this.watchers) watcher();
  }
}
