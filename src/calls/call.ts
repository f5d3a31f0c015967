import { randomUUID } from 'node:crypto';
import type { PendingTool } from '../helpers/catalog/pending-tool';
import type { CallEvent, CallFact, Outcome } from '../records/events';
import type { Journal } from '../records/journal';
import type { AgentLink, Session } from '../contracts/session';
import type { Arguments, Progress, RpcError, StopReason, Tool, ToolResult } from '../contracts/tool';
import type { Job } from '../contracts/job';

export interface CallRequest {
  readonly session: Session;
  readonly name: string;
  /** Undefined if there is no such tool. The call is still recorded. */
  readonly tool: Tool | undefined;
  /** With no `tool`: its helper has yet to give a catalog, so the call waits for that. */
  readonly expected?: PendingTool;
  readonly args: Arguments;
  readonly meta?: Record<string, unknown>;
  readonly agent: AgentLink;
  /** The agent's cancellation. */
  readonly signal?: AbortSignal;
  /** Given only if the agent sent a progress token. */
  readonly onProgress?: (progress: Progress) => void;
  /** When the agent sent it, if it has since waited for a host or a catalog. The hold counts from then. */
  readonly receivedAt?: number;
  /** Set on a verifier's own call: the id of the call that it checks. */
  readonly verifies?: string;
}

export interface Reply {
  readonly callId: string;
  readonly result: ToolResult;
  readonly rpcError?: RpcError;
  /** Set when the call goes on as a job, and `result` only says so. */
  readonly job?: Job;
  /** Absent if the call was never dispatched. */
  readonly outcome?: Outcome;
  readonly exitStatus?: number;
}

export interface Origin {
  readonly sessionId: string;
  readonly agent: string;
  readonly name: string;
  readonly receivedAt: number;
}

/** `left` is a shell command that this host has handed on to the next. */
export type Stage = 'received' | 'awaiting_approval' | 'dispatched' | 'ended' | 'left';

/** 64 random bits: short enough for a model to copy, and the size of a span id. */
function newCallId(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-8);
}

/** A call in flight. */
export class Call {
  stage: Stage = 'received';
  label: string;
  /** Where its age as a job counts from. A wait for approval is no part of a run. */
  startedAt: number;
  promoted = false;
  /** It runs in the warden, so it can outlive this host. */
  durable = false;
  progress: Progress | undefined;
  /** Called when the stage or the progress changes. */
  readonly watchers = new Set<() => void>();
  readonly ended: Promise<Reply>;
  private deliver!: (reply: Reply) => void;
  private readonly stopper = new AbortController();

  constructor(
    private readonly journal: Journal,
    readonly origin: Origin,
    readonly id = newCallId(),
  ) {
    this.label = origin.name;
    this.startedAt = origin.receivedAt;
    this.ended = new Promise((resolve) => (this.deliver = resolve));
  }

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  stop(reason: StopReason): void {
    if (this.stage !== 'ended' && this.stage !== 'left') this.stopper.abort(reason);
  }

  /** `fact` itself becomes the event, since a copy of each is a cost that shows. */
  record(fact: CallFact): void {
    const event = fact as CallEvent;
    event.call_id = this.id;
    event.at = Date.now();
    this.journal.append(event);
  }

  enter(stage: Stage): void {
    if (this.stage === 'awaiting_approval' && stage === 'dispatched') this.startedAt = Date.now();
    this.stage = stage;
    this.changed();
  }

  report(progress: Progress): void {
    this.progress = progress;
    this.changed();
  }

  /** Writes the terminal event, and only then lets the reply go. */
  end(terminal: CallFact, reply: Omit<Reply, 'callId' | 'job'>): void {
    this.record(terminal);
    this.stage = 'ended';
    const { rpcError, outcome, exitStatus } = reply;
    const deliver = (result: ToolResult) =>
      this.deliver({ callId: this.id, result, rpcError, outcome, exitStatus });
    this.journal.written().then(
      () => deliver(reply.result),
      ({ message }: Error) => {
        // A refusal has said this already. The event stays queued for the journal's next write.
        const text = `Callkeeper could not yet record how this call ended: ${message}`;
        deliver(outcome ? withNote(reply.result, text) : reply.result);
      },
    );
  }

  private changed(): void {
    for (const watcher of this.watchers) watcher();
  }
}

/** Our words go in a block of their own, after the tool's. */
export function withNote(result: ToolResult, text: string): ToolResult {
  return { ...result, content: [...result.content, { type: 'text', text }] };
}
