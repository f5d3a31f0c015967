import type { LineAssessment } from '../bash/assessment';
import type { CallToolResult, Tool as ToolDefinition } from '@modelcontextprotocol/server';
import type { BuiltinGroup } from '../config/schema/config';
import type { Verifier } from '../config/schema/verify';
import type { Evidence, ReplyEvidence } from '../health/evidence';
import type { LiveStderr, StderrReport } from '../processes/stderr-report';
import type { NativeKind, Outcome } from '../records/events';
import type { AgentLink, Session } from './session';

export type { ToolDefinition };
export type ToolResult = CallToolResult;
export type Arguments = Record<string, unknown>;

/** The one interface of built-in tools and helpers' tools. */
export interface Tool {
  /** The name that agents, rules and verifiers use. */
  readonly name: string;
  readonly group: BuiltinGroup | 'helper';
  /** Null for a built-in tool. */
  readonly helper: string | null;
  /** As its owner declares it, under the owner's name for it. */
  readonly definition: ToolDefinition;
  /**
   * An agent's own tool, which the agent runs. Its `name` is that of the built-in tool which does the same
   * work, if there is one, so that they share rules and grants.
   */
  readonly native?: true;
  readonly nativeKind?: NativeKind;
  /** A native call's `alias`. */
  readonly alias?: string;
  /**
   * When a call becomes a job, if not only at the end of its agent's foreground time. `never` is for a tool
   * that bounds its own waits.
   */
  readonly promotion?: 'never' | { secondsAfterDispatch(): number };
  /** How long a call may run, if not as long as `limits.callAbsoluteSeconds`. */
  readonly absoluteSeconds?: () => number;
  /** Set if its work runs outside the host, so that the next host can adopt it. */
  readonly durable?: Durability;
  /** It only lists, reads or stops what has a record already, so it runs even if its own record must wait. */
  readonly worksOnFullDisk?: boolean;
  /**
   * Checks the arguments and works out exactly what would be done, changing nothing. Throws a
   * `Refusal` if the call cannot or should not run.
   */
  prepare(args: Arguments, session: Session): Action | Promise<Action>;
}

export interface Durability {
  /** Takes over the wanted calls that earlier hosts dispatched. */
  adopt(wanted: (callId: string) => boolean): Promise<AdoptedWork[]>;
  /** The call's end is on record, so no later host needs to adopt it. */
  release(callId: string): void;
}

export interface AdoptedWork {
  readonly callId: string;
  readonly label: string;
  readonly folder: string;
  readonly startedAt: number;
  /** Follows the work that is already there, or reports how it ended. It starts nothing. */
  readonly run: (dispatch: Dispatch) => Promise<Completion>;
}

/** A call that ends before dispatch. The message says what happened and what to do next. */
export class Refusal extends Error {
  constructor(
    message: string,
    /** The guard that refused it, if it was not simply invalid. */
    readonly guard?: string,
  ) {
    super(message);
  }
}

/** MCP answers a call of an unknown tool with a JSON-RPC error, and not with a result. */
export class UnknownTool extends Refusal {}

export interface TouchedPath {
  /** Absolute with symlinks resolved, or an `ssh://` address. */
  readonly path: string;
  /** As the call spelled it, if that is through a symlink. */
  readonly named?: string;
  readonly access: 'read' | 'write';
  /** `guarded` is Callkeeper's own config or state. */
  readonly place: 'workspace' | 'outside' | 'guarded';
  /** Set if an agent's own search reads the files below it: those that git does not ignore, or else `names`. */
  readonly searches?: { readonly names?: (name: string) => boolean };
}

export interface EditPreview {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

/** One prepared call: what is shown for approval is what `run` does. */
export interface Action {
  /** The exact target, whole: a command, a path, or a helper's arguments. */
  readonly target: string;
  /** A short name for it as a job: the command or the tool. */
  readonly label: string;
  /** For a helper's tool, this is only its claim. */
  readonly readOnly: boolean;
  readonly shell?: { readonly command: string; readonly folder: string };
  /** What `shell` would do. Approval and change tracking both go by it. */
  readonly assessment?: LineAssessment;
  /** The line itself, if it is PowerShell. `shell` then has the Bash that would start it. */
  readonly powerShell?: string;
  /** The variables that a shell command will run with. They decide which program a name means. */
  readonly environment?: Readonly<Record<string, string>>;
  /**
   * Set if a second such call is a duplicate from the start, and not only once the first is a job.
   * `identity` is what makes two calls the same, and `description` completes "… is already running".
   */
  readonly exclusive?: { readonly identity: unknown; readonly description: string };
  readonly paths?: readonly TouchedPath[];
  /** `run` saves its own change set before it writes, so its paths need not be compared. */
  readonly storesChanges?: true;
  /** It writes through the editor, so a save of its files there is not the user's. */
  readonly savesInEditor?: boolean;
  readonly preview?: EditPreview;
  /** What an agent's own edit will make of each file, to be read back afterwards. */
  readonly expectedEdits?: readonly EditPreview[];
  /** In place of `preview`, when making it would contact an SSH host. Call it only at the user's request. */
  readonly fetchPreview?: () => Promise<EditPreview>;
  /** An outcome verifier that the call itself asks for. Its text is literal. */
  readonly expect?: Verifier;
  /** Evidence known before dispatch: a helper's session and catalog, or a tool's own verifier. */
  readonly evidence?: Evidence;
  /** Does it, once. It reports failure in the completion, and settles soon after `signal` aborts. */
  run(dispatch: Dispatch): Promise<Completion>;
}

/** The reason with which a dispatch's signal aborts. */
export type StopReason = 'cancelled' | 'idle_timeout' | 'absolute_timeout' | 'host_ended';

export interface Progress {
  readonly progress: number;
  readonly total?: number;
  readonly message?: string;
}

/** What a running action may use. */
export interface Dispatch {
  readonly callId: string;
  /** When its agent began to wait. */
  readonly receivedAt: number;
  /** Aborts with a `StopReason`. */
  readonly signal: AbortSignal;
  readonly agent: AgentLink;
  /** The request's `_meta`, to pass on, without the agent's progress token. */
  readonly meta: Record<string, unknown> | undefined;
  /** Reports progress that carried this call's token. The pipeline judges whether it is valid. */
  progress(progress: Progress): void;
  /** Says what the call waits for, or with nothing that it goes on. Unlike progress, it is no evidence. */
  showWait(message?: string): void;
  /** Lets the user watch what a helper writes to stderr during this call. */
  showStderr(stderr: LiveStderr): void;
  /** Pauses the idle clock while a person or an agent is being asked. */
  waiting<Answer>(answer: Promise<Answer>): Promise<Answer>;
  /** What the agent should hear before the call runs. Unless it is taken, it is added to the result. */
  takeWarning(): string | undefined;
  /** The call has waited for a person since its dispatch, and starts only now: no change so far is its work. */
  restartTracking(): Promise<void>;
  /** Makes the call a job now, as when the helper answers with a task. */
  promote(): void;
  /** For a durable tool: its work has left the host, and would outlive it. */
  readonly held: () => void;
  /** Appends evidence that arrived after the completion, such as a late reply or a read-back. */
  late(evidence: Evidence, note: string, result?: ToolResult): void;
}

export interface RpcError {
  readonly code: number;
  readonly message: string;
  readonly data?: unknown;
}

export interface Completion {
  readonly outcome: Outcome;
  readonly reply: ReplyEvidence;
  /** What the agent reads, also on failure. */
  readonly result: ToolResult;
  /** What the agent is told beside `result`, which verifiers read without it. */
  readonly note?: string;
  /** A helper's JSON-RPC error. An agent that still waits gets this in place of `result`. */
  readonly rpcError?: RpcError;
  /** The tool has kept its text within bounds itself, so the pipeline must not cut it. */
  readonly bounded?: boolean;
  readonly exit?: { readonly status: number | null; readonly signal: string | null };
  readonly stderr?: StderrReport;
  /** When its work ended, if that can be long before now, as for an adopted job. */
  readonly endedAt?: number;
  /** Its work goes on, and nothing will report its end. */
  readonly runsOn?: boolean;
  readonly evidence?: Evidence;
}
