import type { BuiltinGroup } from '../config/schema/config';

/** One agent's run: one `connect` process with its agent's hooks, or one agent's HTTP token. */
export interface Session {
  /** The same across a reload of the host. */
  readonly id: string;
  /** What the agent calls itself. It is untrusted text, and never allows anything. */
  readonly agent: string;
  /** The id of the agent profile whose token it presented, if any. */
  readonly profile?: string;
  /** Its token belongs to no profile, as after "Disconnect an Agent". It is given nothing. */
  readonly revoked?: boolean;
  /** The user chose to let this agent ask for approval itself. */
  readonly asksItself: boolean;
  /** The folder that it started in. */
  readonly folder: string;
  /** Set for one call that must start elsewhere than where the session is: a path, or an `ssh://` address. */
  readonly workdir?: string;
  /** The variables that its agent gave to `connect`. Its commands run with them. */
  readonly environment?: Readonly<Record<string, string>>;
  /** The pid of the process that started `connect`, or that runs the hooks. */
  readonly parent?: number;
  /** Aborts when the agent disconnects, before any of its requests is aborted. */
  readonly ended: AbortSignal;
  offers(group: BuiltinGroup): boolean;
}

/** What a `revoked` session is told. */
export const REVOKED =
  'This agent is disconnected from Callkeeper: its token was revoked, or is unknown. To connect it again, the user can run callkeeper setup and restart it.';

export type AgentQuestion = 'elicitation/create' | 'sampling/createMessage' | 'roots/list';

/** The way back to the agent whose request is being served. */
export interface AgentLink {
  /** Whether the agent declared the capability, and can still be reached for this request. */
  canAnswer(method: AgentQuestion, params?: Record<string, unknown>): boolean;
  ask(
    method: AgentQuestion,
    params: Record<string, unknown>,
    signal: AbortSignal,
    /** The helper's own key for it in `inputRequests`, which a 2026-07-28 agent sees unchanged. */
    key?: string,
  ): Promise<Record<string, unknown>>;
  /** What the agent declared for MCP Apps, if it shows them. */
  readonly apps?: Record<string, unknown>;
  /** The least severe log level that the agent has asked for, if it has asked. */
  readonly logLevel?: string;
  /** Passes on a notification that belongs to this request, such as a log message. */
  notify(method: string, params: Record<string, unknown>): void;
}

/** For a request that no agent made. */
export const NO_AGENT: AgentLink = {
  canAnswer: () => false,
  ask: () => Promise.reject(new Error('No agent made this request, so none can answer.')),
  notify: () => undefined,
};
