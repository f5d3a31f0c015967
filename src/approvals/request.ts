import type { AgentLink, Session } from '../contracts/session';
import type { Action, Arguments, Tool } from '../contracts/tool';

/** How a native call's question can be put. */
export interface NativeAsking {
  /** Before the call only the user's restrictions count. At `prompt`, the agent itself wants to ask. */
  readonly stage: 'before' | 'prompt';
  /** The agent can be made to ask in its own prompt. */
  readonly canFallBack: boolean;
  /** The user chose to answer this agent's prompts in Callkeeper. */
  readonly asksHere: boolean;
  /** An answer given here may let the call run outside the agent's sandbox. */
  readonly mayLeaveSandbox: boolean;
  /** Why no rule or grant may answer the agent's prompt, as a sentence. */
  readonly why?: string;
  /** When the agent's hook must have its answer. */
  readonly answerBy: number;
}

/** A prepared call that needs a decision. */
export interface ApprovalRequest {
  readonly callId: string;
  readonly session: Session;
  readonly agent: AgentLink;
  readonly tool: Tool;
  readonly args: Arguments;
  readonly action: Action;
  /** An earlier attempt may have happened, so only a person can allow this one, and only once. */
  readonly warning?: string;
  /** The call that this one checks. The verifier in the config is its allow rule. */
  readonly verifies?: string;
  /** The user made the call, so no agent will retry it. */
  readonly byUser?: boolean;
  /** With this, the user is asked whatever allows the call, and is told this. */
  readonly caution?: string;
  /** Only for a native call. */
  readonly asking?: NativeAsking;
}
