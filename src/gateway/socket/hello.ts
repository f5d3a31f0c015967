// What is said on a host's socket besides MCP. Other releases may be at either end, so fields are only added.
import type { Selection } from '../../changes/review';
import type { HookAnswer, HookEvent } from '../../contracts/native';
import { DEEPEST_MESSAGE } from '../../json/values';
import type { HostAddress } from './host-cards';

/** The first line on a connection to a host. MCP messages follow the host's welcome, one on each line. */
export type Hello =
  | AgentHello
  | HookHello
  | SuccessorHello
  | UndoHello
  | { readonly kind: 'status' }
  | { readonly kind: 'stop'; readonly id: string };

export interface AgentHello {
  readonly kind: 'agent';
  /** The session's id is a hash of this, so that knowing an id from a record does not give the session. */
  readonly secret: string;
  readonly folder: string;
  readonly helper?: string;
  readonly token?: string;
  /** The pid of the process that started `connect`, by which its agent's hooks find the same session. */
  readonly parent?: number;
  readonly environment?: Record<string, string>;
  /** No host has welcomed it yet, so it can still take the secret of a session that its agent's hooks began. */
  readonly isNew?: boolean;
  /**
   * The latest calls whose replies reached the agent, in case the last host died before it heard so.
   * A `connect` that sends this list also understands `CONFIRM_DELIVERY` and `HOST_CLOSING`.
   */
  readonly delivered?: readonly string[];
}

/** From `callkeeper hook`. The host sends `HookReply` lines, the last with the answer, and closes. */
export interface HookHello {
  readonly kind: 'hook';
  readonly agent: string;
  readonly event: HookEvent;
  readonly environment: Record<string, string>;
  /** The pid of the process that started the hook. */
  readonly parent: number;
  readonly startedAt: number;
  readonly answerBy: number;
  /** Where the hook reached the host. The conversation's later hooks try there first. */
  readonly host?: HostAddress;
}

/** With no answer it is a heartbeat, by which a hook tells a host that waits for the user from one that hangs. */
export interface HookReply {
  readonly answer?: HookAnswer;
}

export const HOOK_HEARTBEAT_MS = 2000;

/** From a process that waits to become the host. */
export interface SuccessorHello {
  readonly kind: 'successor';
  /** The id of the workspace that it would serve. */
  readonly workspace: string;
}

/** From `callkeeper undo`. Without a `digest` it asks only for a preview. */
export interface UndoHello {
  readonly kind: 'undo';
  readonly selection: Selection;
  /** What the history says that the undo lacks, for the preview. */
  readonly gaps?: readonly string[];
  readonly digest?: string;
  /** The agent's call that runs the command, with the user's approval. */
  readonly by?: { readonly agent: string; readonly callId: string };
}

export interface UndoAnswer {
  /** `undone` means that the files are as the undo would leave them, and `nothing` that none can be changed. */
  readonly state: 'ready' | 'conflicts' | 'undone' | 'nothing' | 'done' | 'failed';
  readonly lines: string[];
  readonly digest?: string;
  readonly callId?: string;
}

/** What `connect` needs of the config, which it does not read itself. */
export interface Welcome {
  readonly messageBytes: number;
  /** How long to wait for another host, once this one has gone, before starting a background host. */
  readonly reconnectSeconds: number;
  /** The longest that the host keeps a call waiting. */
  readonly foregroundSeconds?: number;
  /** In place of the hello's, for a session that the agent's hooks began. */
  readonly secret?: string;
  /** Something that the person who set the agent up should know. */
  readonly warning?: string;
}

// Notifications between a host and `connect`. No agent sees them.

/** From the host: a new `Welcome`, sent when the config changes. */
export const NEW_TERMS = 'callkeeper/terms';
/** From the host, right after a call's reply. `connect` sends it back once the agent has that reply. */
export const CONFIRM_DELIVERY = 'callkeeper/confirmDelivery';
/** From the host, with a last `Welcome`: no call that it left unanswered has run, so each may be sent again. */
export const HOST_CLOSING = 'callkeeper/closing';
/** From `connect`: it has given up on this connection's calls, but the session goes on over a new one. */
export const RECONNECTING = 'callkeeper/reconnecting';
/** From `connect`: it has found a better host. This one sends `HOST_CLOSING` once it owes the session nothing. */
export const MOVING = 'callkeeper/moving';

/** The `_meta` key under which `connect` dates a call that had to wait for a host. */
export const RECEIVED_AT = 'callkeeper/receivedAt';

export function tooLarge(limit: number): string {
  return `The message is over Callkeeper's limit of ${limit} bytes (limits.messageBytes), so nothing ran. Send less at once.`;
}

export const TOO_DEEP = `The message is nested more than ${DEEPEST_MESSAGE} levels deep, so nothing ran. Flatten it.`;
