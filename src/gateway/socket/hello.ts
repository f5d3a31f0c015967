import { DEEPEST_MESSAGE } from '../../json/values';

/** The first line on a connection to a host. MCP messages follow the host's welcome, one on each line. */
export type Hello = AgentHello | { readonly kind: 'status' } | { readonly kind: 'stop'; readonly id: string };

export interface AgentHello {
  readonly kind: 'agent';
  /** The session's id is a hash of this, so that knowing an id from a record does not give the session. */
  readonly secret: string;
  readonly folder: string;
  readonly helper?: string;
  readonly token?: string;
}

/** What `connect` needs of the config, which it does not read itself. */
export interface Welcome {
  readonly messageBytes: number;
  readonly reconnectSeconds: number;
  /** Something that the person who set the agent up should know. */
  readonly warning?: string;
}

/** A notification with a new `Welcome`, sent when the config changes. It ends at `connect`. */
export const NEW_TERMS = 'callkeeper/terms';

/** The `_meta` key under which `connect` dates a call that had to wait for a host. */
export const RECEIVED_AT = 'callkeeper/receivedAt';

export function tooLarge(limit: number): string {
  return `The message is over Callkeeper's limit of ${limit} bytes (limits.messageBytes), so nothing ran. Send less at once.`;
}

export const TOO_DEEP = `The message is nested more than ${DEEPEST_MESSAGE} levels deep, so nothing ran. Flatten it.`;
