import type { AgentLink, Session } from '../contracts/session';
import type { Action, Arguments, Tool } from '../contracts/tool';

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
}
